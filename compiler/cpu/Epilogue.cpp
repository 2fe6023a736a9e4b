#include "compiler/cpu/Epilogue.h"

#include "compiler/cpu/Element.h"
#include "compiler/cpu/Microkernel.h"
#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx::cpu {

void Epilogue::store(ArrayRef<Sum> sums) const {
  Values finished;
  for (const auto &[sum, position, lanes] : sums) {
    Value value = sum;
    if (bias) {
      const Array &biases = kernel.arrayOf(bias);
      Value offset = lanes.load(biases, biases.offsetOf(position[channelAxis]));
      value = kernel.make<arith::AddFOp>(value, lanes.spread(offset));
    }
    if (fused) {
      Formula formula(kernel, fused, position, result);
      Element element(kernel, formula);
      element.provide(result, value);
      value = element.finish(lanes);
    }
    finished.push_back(value);
  }
  const Array &output = kernel.arrayOf(fused ? fused->getResult(0) : result);
  for (auto [sum, value] : llvm::zip(sums, finished))
    sum.lanes.store(value, output, output.offsetOf(sum.position));
}

void Epilogue::prefetch(const Shape &position, int64_t channels) const {
  llvm::SmallSetVector<Value, 2> tensors;
  tensors.insert(fused ? fused->getResult(0) : result);
  for (nn::ReadOp read : fused ? nn::readsOf(fused) : SmallVector<nn::ReadOp>())
    if (read.getTensor() != result && nn::isIdentity(read))
      tensors.insert(read.getTensor());
  tensors.remove_if(isChained);
  for (Value tensor : tensors) {
    const Array &array = kernel.arrayOf(tensor);
    prefetchSpan(kernel, array.base, array.offsetOf(position), channels);
  }
}

} // namespace remx::cpu
