// Takes the sums of a convolution or matmul from registers to memory: adds the bias, applies the
// fused `nn.compute` if there is one, and stores.
#pragma once

#include "compiler/codegen/TensorEmitter.h"

namespace remx::codegen {

class Epilogue {
public:
  /// One vector of sums: the position of its first lane in the result, and its lanes.
  struct Sum {
    mlir::Value value;
    Shape position;
    Lanes lanes;
  };

  /// `Product` is nn::ConvOp or nn::MatmulOp.
  template <typename Product>
  Epilogue(TensorEmitter &kernel, Product product, size_t channelAxis)
      : kernel(kernel), result(product), bias(product.getBias()), channelAxis(channelAxis),
        fused(product.getFused() ? llvm::cast<nn::ComputeOp>(product->getNextNode()) : nullptr) {}

  /// Stores in the order given, after all loads, so LLVM can share those that are the same.
  void store(llvm::ArrayRef<Sum> sums) const;
  /// The two halves of that.
  mlir::Value finish(const Sum &sum) const;
  void storeFinished(const Sum &finished) const;

  /// The tensors whose channels `store` steps through, each with its element for `position`.
  llvm::MapVector<mlir::Value, Shape> streamsAt(const Shape &position) const;

private:
  TensorEmitter &kernel;
  mlir::Value result, bias;
  size_t channelAxis;
  nn::ComputeOp fused;
};

} // namespace remx::codegen
