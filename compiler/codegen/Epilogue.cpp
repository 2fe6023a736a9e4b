#include "compiler/codegen/Epilogue.h"

#include "compiler/codegen/Element.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx::codegen {

void Epilogue::store(ArrayRef<Sum> sums) const {
  auto finished = llvm::map_to_vector(sums, [&](const Sum &sum) { return finish(sum); });
  for (auto [sum, value] : llvm::zip(sums, finished))
    storeFinished({value, sum.position, sum.lanes});
}

Value Epilogue::finish(const Sum &sum) const {
  Value value = sum.value;
  if (bias) {
    const Array &biases = kernel.arrayOf(bias);
    Value offset = sum.lanes.load(biases, biases.offsetOf(sum.position[channelAxis]));
    value = biases.element.isInteger()
                ? kernel.make<arith::AddIOp>(value, sum.lanes.spread(offset))
                : kernel.make<arith::AddFOp>(value, sum.lanes.spread(offset));
  }
  if (!fused)
    return value;
  Formula formula(kernel, fused, sum.position, result);
  Element element(kernel, formula);
  element.provide(result, value);
  return sum.lanes.spread(element.finish(sum.lanes));
}

void Epilogue::storeFinished(const Sum &finished) const {
  const Array &output = kernel.arrayOf(fused ? fused->getResult(0) : result);
  finished.lanes.store(finished.value, output, output.offsetOf(finished.position));
}

llvm::MapVector<Value, Shape> Epilogue::streamsAt(const Shape &position) const {
  llvm::MapVector<Value, Shape> places;
  places[fused ? fused->getResult(0) : result] = position;
  for (nn::ReadOp read : fused ? nn::readsOf(fused) : SmallVector<nn::ReadOp>()) {
    ArrayRef<Expr> indices = read.getIndices();
    if (read.getTensor() != result && read.getGathered().empty() &&
        indices.size() == position.size() && indices[channelAxis].strideOf(channelAxis) == Expr(1))
      places[read.getTensor()] = llvm::map_to_vector<4>(
          indices, [&](const Expr &index) { return nn::substitute(index, position); });
  }
  return places;
}

} // namespace remx::codegen
