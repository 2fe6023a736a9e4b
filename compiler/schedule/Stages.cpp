#include "compiler/schedule/Stages.h"

#include "compiler/optimize/Constants.h"
#include "compiler/optimize/Layout.h"
#include "dialects/nn/Ranges.h"

using namespace mlir;

namespace remx {
namespace {

using nn::Expr;

std::optional<Reach> reachOf(nn::ReadOp read, Value output, size_t imageRank) {
  nn::Shape shape = nn::shapeOf(output);
  for (unsigned axis = 0; axis < imageRank; ++axis)
    if (shape[axis] != 1 && read.getIndices()[axis].asIndex() != axis)
      return std::nullopt;

  Expr row = read.getIndices()[rowAxisOf(read.getTensor())];
  auto takeFactor = [&](unsigned index) {
    int64_t factor = row.strideOf(index).value_or(0).asConstant().value_or(0);
    row = row - Expr::index(index) * factor;
    return factor;
  };
  int64_t stride = takeFactor(rowAxisOf(output));
  int64_t spread = 1;
  for (Operation *op = read; auto reduce = op->getParentOfType<nn::ReduceOp>(); op = reduce) {
    int64_t factor = takeFactor(reduce.getId());
    std::optional<int64_t> count = nn::upperBound(reduce.getEnd());
    if (factor < 0 || (factor > 0 && !count))
      return std::nullopt;
    spread += factor * std::max<int64_t>(count.value_or(1) - 1, 0);
  }
  if (stride <= 0 || !row.isConstant())
    return std::nullopt;
  return Reach{stride, row.constantTerm(), row.constantTerm() + spread};
}

std::optional<Reach> reachOf(OpOperand &use, Value output, size_t imageRank) {
  if (auto read = dyn_cast<nn::ReadOp>(use.getOwner()))
    return reachOf(read, output, imageRank);
  if (use.getOperandNumber() != 0)
    return std::nullopt;
  auto conv = dyn_cast<nn::ConvOp>(use.getOwner());
  if (!conv)
    return Reach();
  int64_t pad = conv.getPads()[0];
  return Reach{conv.getStrides()[0], -pad,
               (conv.getWindow()[0] - 1) * conv.getDilations()[0] + 1 - pad};
}

} // namespace

bool isChained(Value tensor) {
  return tensor.getDefiningOp() && tensor.getDefiningOp()->hasAttr(chainedAttrName);
}

bool continuesKernel(Operation *op) { return op->hasAttr("fused") || op->hasAttr(chainedAttrName); }

std::optional<size_t> imageRankOf(Value tensor) {
  Order order = orderOf(tensor).value_or(Order());
  if (order.size() < 2)
    return std::nullopt;
  auto rank = size_t(llvm::find(order, rowAxisOf(tensor)) - order.begin());
  if (rank + 1 == order.size() || ArrayRef(order).take_front(rank) != ArrayRef(rowMajor(rank)))
    return std::nullopt;
  return rank;
}

Expr rowLengthOf(Value tensor) {
  return denseStrides(nn::shapeOf(tensor), orderOf(tensor).value_or(Order()))[rowAxisOf(tensor)];
}

ChainStage ChainStage::startingAt(Operation *first) {
  ChainStage stage;
  stage.push_back(first);
  while (stage.back()->hasAttr("fused"))
    stage.push_back(stage.back()->getNextNode());
  return stage;
}

Operation *ChainStage::main() const {
  return size() > 1 && isa<nn::ComputeOp>(front()) ? (*this)[1] : front();
}

SetVector<Value> inputsOf(ArrayRef<Operation *> ops) {
  SetVector<Value> tensors;
  for (Operation *op : ops)
    tensors.set_union(tensorsUsedBy(op));
  tensors.remove_if([&](Value x) { return llvm::is_contained(ops, x.getDefiningOp()); });
  return tensors;
}

std::optional<Reach> ChainStage::reachInto(Value tensor) const {
  std::optional<size_t> rank = imageRankOf(tensor);
  if (!rank || rank != imageRankOf(result()) ||
      ArrayRef(nn::shapeOf(tensor)).take_front(*rank) !=
          ArrayRef(nn::shapeOf(result())).take_front(*rank))
    return std::nullopt;
  std::optional<Reach> all;
  for (OpOperand &use : tensor.getUses()) {
    // A prologue has the rows of its product, which is pointwise.
    std::optional<Reach> reach = reachOf(use, result(), *rank);
    if (!reach || (all && all->stride != reach->stride))
      return std::nullopt;
    all = Reach{reach->stride, std::min(all.value_or(*reach).begin, reach->begin),
                std::max(all.value_or(*reach).end, reach->end)};
  }
  return all;
}

} // namespace remx
