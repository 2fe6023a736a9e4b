// Decides where in memory each tensor lies. Concatenations, slices, transposes and most reshapes
// turn into views here, and so cost nothing at run time.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

struct View {
  /// The tensor that owns the memory.
  mlir::Value root;
  /// In elements.
  nn::Expr offset;
  nn::Shape strides;
};

class Placement {
public:
  /// `program` must have been through `nn-assign-layouts`.
  explicit Placement(mlir::Block &program);

  const View &viewOf(mlir::Value tensor) const { return views.at(tensor); }
  /// Whether the result of `op` is in place without any work by it.
  bool isFree(mlir::Operation *op) const;

private:
  void placeParts(nn::ConcatOp concat);
  void placeAlone(mlir::Value tensor);
  mlir::Value findOverwritable(nn::ComputeOp epilogue) const;
  std::optional<View> asView(nn::ComputeOp compute) const;

  llvm::DenseMap<mlir::Value, View> views;
  llvm::DenseSet<mlir::Operation *> aliases;
};

} // namespace remx
