// The tensors that calibration may turn into bytes.
#pragma once

#include "dialects/nn/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace remx {

/// The input of float products with constant weights, and with depth enough to gain from integers.
struct Quantizable {
  /// As in `InputLimits`.
  std::string layer;
  /// Convolutions or matmuls, in order. All of them are quantised, or none.
  llvm::SmallVector<mlir::Operation *, 1> products;

  mlir::Value input() const { return products.front()->getOperand(0); }
  /// Of the input and of each product's result.
  size_t channelAxis() const {
    return llvm::isa<nn::ConvOp>(products.front()) ? 1 : nn::shapeOf(input()).size() - 1;
  }
};

/// In order. The bodies of loops and branches have none.
llvm::SmallVector<Quantizable> findQuantizable(mlir::func::FuncOp function);

/// Adds a result to a program.
void addResult(mlir::func::FuncOp function, mlir::Value tensor, llvm::StringRef name);

} // namespace remx
