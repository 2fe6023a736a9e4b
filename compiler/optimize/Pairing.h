// Prepares weights for the paired product, which compiler/cpu/Paired.h describes.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

struct PairedWeights {
  /// (panels, planes, rows, panel width). The first row is minus each column's sum of b1 * b2; then
  /// come b1, b2 and b3 of each step, taken from the three thirds of the depth, and what is left of
  /// the depth; the last row is each column's scale.
  mlir::Value weights;
  /// (depth): what to multiply the other operand by, as the weights were divided by it.
  mlir::Value depthScales;
};

/// `packed` is (panels, planes, depth, panel width), and 3 * `steps` + 2 covers the depth.
/// `rowPowers` has, for each plane, the mean square to expect of the other operand once it is
/// scaled.
PairedWeights pairWeights(mlir::Operation *user, mlir::Value packed, int64_t steps,
                          llvm::ArrayRef<double> rowPowers);

} // namespace remx
