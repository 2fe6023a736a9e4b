// The order in memory of a tensor's axes. Shapes and indices always stay in MXNet's order.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// Axes, from outermost to innermost.
using Order = llvm::SmallVector<int64_t, 4>;

Order rowMajor(size_t rank);
inline Order channelsLast() { return {0, 2, 3, 1}; }

/// The order in which `tensor` is stored, if that is settled.
std::optional<Order> orderOf(mlir::Value tensor);
/// Whether `tensor` must be stored without gaps.
bool mustBeDense(mlir::Value tensor);
/// Whether two orders put the elements of `tensor` in the same places.
bool sameOrder(mlir::Value tensor, llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b);
nn::Shape denseStrides(llvm::ArrayRef<nn::Expr> shape, llvm::ArrayRef<int64_t> order);

/// Settles the order of a compute or concatenation.
void setOrder(mlir::Operation *op, llvm::ArrayRef<int64_t> order, bool dense = false);
/// Makes `use` take a copy of its tensor, in `order`.
void insertCopy(mlir::OpOperand &use, llvm::ArrayRef<int64_t> order, bool dense = false);
/// Has the tensor of `use` stored in `order`: by its producer if that is free to, else by a copy.
void requireOrder(mlir::OpOperand &use, llvm::ArrayRef<int64_t> order, bool dense = false);

} // namespace remx
