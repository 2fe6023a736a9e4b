// Overrides of the cost model, so that tests reach every technique on small tensors and
// measurements can compare them.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <array>

namespace remx {

enum class Technique : uint8_t {
  Winograd,
  LateWeights,
  Planar,
  Paired,
  SkipZeros,
  SpaceToDepth,
  TapsAsFilters,
  Subpixels,
  SplitWindow,
  SplitDepth,
  Chain,
  /// Of calibration, which otherwise leaves in floats the layers that would be no faster.
  Quantize,
  /// These two work on any CPU, though slowly without their instructions.
  ByteDots,
  Bf16Dots
};

class Forcing {
public:
  /// `list` has the names of techniques between commas, each with "no-" before it to rule it out.
  static mlir::LogicalResult set(mlir::ModuleOp module, llvm::StringRef list);
  /// Those of `op`'s module.
  explicit Forcing(mlir::Operation *op);

  /// Whether to use a technique where it applies, given the cost model's verdict.
  bool choose(Technique technique, bool faster) const {
    return choices[size_t(technique)].value_or(faster);
  }
  bool demands(Technique technique) const { return choose(technique, false); }

private:
  static constexpr std::array<llvm::StringLiteral, 14> names{
      "winograd",       "late-weights",    "planar",    "paired",       "skip-zeros",
      "space-to-depth", "taps-as-filters", "subpixels", "split-window", "split-depth",
      "chain",          "quantize",        "byte-dots", "bf16-dots"};

  std::array<std::optional<bool>, names.size()> choices;
};

} // namespace remx
