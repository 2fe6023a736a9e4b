// Takes the sums of a convolution or matmul from registers to memory: adds the bias, applies the
// fused `nn.compute` if there is one, and stores.
#pragma once

#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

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
  Epilogue(Kernel &kernel, Product product, size_t channelAxis)
      : kernel(kernel), result(product), bias(product.getBias()), channelAxis(channelAxis),
        fused(product.getFused() ? llvm::cast<nn::ComputeOp>(product->getNextNode()) : nullptr) {}

  /// Stores in the order given, after all loads, so LLVM can share those that are the same.
  void store(llvm::ArrayRef<Sum> sums) const;
  /// The two halves of that.
  mlir::Value finish(const Sum &sum) const;
  void storeFinished(const Sum &finished) const;

  /// Prefetches `channels` from `position` on, of each tensor of at least `leastBytes` that `store`
  /// will stream through.
  void prefetch(const Shape &position, int64_t channels, int64_t leastBytes) const;

private:
  Kernel &kernel;
  mlir::Value result, bias;
  size_t channelAxis;
  nn::ComputeOp fused;
};

} // namespace remx::cpu
