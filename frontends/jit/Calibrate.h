// Finds out, by running a float model on samples, how to quantise it and how much that costs.
#pragma once

#include "frontends/jit/Source.h"

namespace remx::jit {

struct CalibrationReport {
  struct OutputError {
    std::string name;
    /// The root mean square of the difference from f32, over the standard deviation of the f32
    /// values. It is infinite if their shapes differ.
    double error = 0;
  };

  std::string summary() const;

  std::vector<InputLimits> quantized;
  /// The layers that stay in floats because their error is too large.
  std::vector<std::string> sensitive;
  size_t samples = 0, heldOut = 0;
  /// On the samples that were held out.
  std::vector<OutputError> outputs;
};

/// For options that have samples. Needs the compiler's lock.
CalibrationReport calibrate(const Source &source, const Options &options);

/// Readies `options` for a compile. If they have samples, that is to calibrate, to tell `notice`
/// the result, and to drop the samples.
void applyCalibration(const Source &source, Options &options);

} // namespace remx::jit
