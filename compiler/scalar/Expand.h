// Applies the expansions of Expansions.h to generated code.
#pragma once

#include "mlir/IR/PatternMatch.h"

namespace remx::scalar {

/// What is left of `math` is rounding, roots, signs and multiply-adds. `patterns` has those that a
/// back end adds, for `math` ops and conversions between floats.
mlir::LogicalResult expandFunctions(mlir::Operation *root, mlir::RewritePatternSet patterns);

} // namespace remx::scalar
