// Queries and rewrites on the bodies of `nn.compute` ops.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx::nn {

/// The expressions of `op` itself, not of the ops inside it. A reduction has its begin, then its
/// end.
Shape exprsOf(mlir::Operation *op);
/// Rewrites the expressions of `op` itself.
void mapExprs(mlir::Operation *op, llvm::function_ref<Expr(const Expr &)> rewrite);
/// Replaces each index `i<k>` by `indices[k]`, for as many as there are.
Expr substitute(const Expr &expr, llvm::ArrayRef<Expr> indices);
/// One more than the highest index that `compute` defines.
unsigned indexCount(ComputeOp compute);

llvm::SmallVector<ReadOp> readsOf(ComputeOp compute);
/// The read that is the whole body of a compute that only moves data; otherwise null.
ReadOp soleRead(ComputeOp compute);
bool hasReduction(ComputeOp compute);
/// Whether `read` takes, unconditionally, the element at its compute's own position from a tensor
/// of its compute's own shape.
bool isIdentity(ReadOp read);
/// The tensor-level op that `user` is or is part of.
mlir::Operation *tensorOpOf(mlir::Operation *user);

} // namespace remx::nn
