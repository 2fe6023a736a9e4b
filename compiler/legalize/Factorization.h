// Factorises the matrices in a tensor's last two axes. The results keep the axes before those.
#pragma once

#include "compiler/legalize/Element.h"

namespace remx::legalize {

// These work in `element`, which is f32 or f64. `mx.decompose` and `mx.solve` define the results.

mlir::Value cholesky(Builder &b, mlir::Value matrices, mlir::Type element);
/// For each matrix, a vector whose product is its determinant.
mlir::Value pivots(Builder &b, mlir::Value matrices, mlir::Type element);
std::pair<mlir::Value, mlir::Value> qr(Builder &b, mlir::Value matrices, mlir::Type element);
/// `sides` are matrices too.
mlir::Value solve(Builder &b, mlir::Value matrices, mlir::Value sides, bool isLower,
                  mlir::Type element);

// These iterate, and work in f64 alone: each would double its share of the build and of a compile.

std::pair<mlir::Value, mlir::Value> eigen(Builder &b, mlir::Value matrices, bool isSymmetric,
                                          bool wantsVectors);

struct Svd {
  /// Each matrix is `left * diag(values) * right`.
  mlir::Value left, values, right;
};
Svd svd(Builder &b, mlir::Value matrices);

mlir::Value transposeMatrices(Builder &b, mlir::Value matrices);

} // namespace remx::legalize
