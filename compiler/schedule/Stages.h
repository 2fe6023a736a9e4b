// A chain is a kernel of several stages, which take turns on a band of rows so that the tensors
// between them never leave the cache. A tensor's rows are its last axis but one. The axes that lie
// outside them in memory number its images.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// Marks an op whose result only the next stage of the same kernel reads.
constexpr llvm::StringLiteral chainedAttrName = "nn.chained";

bool isChained(mlir::Value tensor);
/// Whether `op` runs in one kernel with the op after it.
bool continuesKernel(mlir::Operation *op);
/// The tensors that `ops` read, and that none of them computes.
llvm::SetVector<mlir::Value> inputsOf(llvm::ArrayRef<mlir::Operation *> ops);

inline size_t rowAxisOf(mlir::Value tensor) { return nn::shapeOf(tensor).size() - 2; }
inline nn::Expr heightOf(mlir::Value tensor) { return nn::shapeOf(tensor)[rowAxisOf(tensor)]; }
/// How many axes, from the first, number the images; none if the order has no such rows.
std::optional<size_t> imageRankOf(mlir::Value tensor);
/// The elements in one row of one image.
nn::Expr rowLengthOf(mlir::Value tensor);

/// Output row `y` reads no input rows but those from `y * stride + begin` up to `y * stride + end`.
struct Reach {
  int64_t stride = 1, begin = 0, end = 1;

  /// The input rows that `count` output rows span.
  template <typename Count>
  Count span(const Count &count) const {
    return (count - 1) * stride + end - begin;
  }
};

/// One op, or a product with its prologue and epilogue.
struct ChainStage : llvm::SmallVector<mlir::Operation *, 3> {
  static ChainStage startingAt(mlir::Operation *first);

  /// The product, or else the one op.
  mlir::Operation *main() const;
  mlir::Value result() const { return back()->getResult(0); }
  /// How it reads `tensor`, if it keeps to its own image and to a few rows.
  std::optional<Reach> reachInto(mlir::Value tensor) const;
};

} // namespace remx
