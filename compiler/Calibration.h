// What samples have shown of a float model, so that it can be compiled for 8-bit integers.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace remx {

/// How the input of some products is quantised.
struct InputLimits {
  /// Names the first of those products, whatever the shapes and the target.
  std::string layer;
  bool isSigned = false;
  /// For each channel, the magnitude that the largest integer stands for.
  std::vector<float> limits;
};

struct Calibration {
  enum class Step : uint8_t {
    Apply,
    /// After its own results the program gives two, named by its layer, for each input that is
    /// worth quantising: the largest value and the largest negated value of each channel, as (2,
    /// C), and how many values a channel has.
    Observe,
    /// The program takes one more input, a float for each of `inputs` that says whether to
    /// quantise it. After its own results it gives those of its last products, and then for each
    /// of `inputs` the squared relative error that quantising it causes in its first product.
    Trial
  };

  Step step = Step::Apply;
  /// For `Observe`: the target on which integers have to be no slower than floats.
  std::string target;
  std::vector<InputLimits> inputs;
};

void setInputLimits(mlir::ModuleOp module, llvm::ArrayRef<InputLimits> inputs);
std::vector<InputLimits> inputLimitsOf(mlir::ModuleOp module);

} // namespace remx
