#include "compiler/optimize/Quantizable.h"

#include "compiler/optimize/Constants.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx {
namespace {

/// First layers and depthwise ones fall short of this. They are the ones that suffer most from
/// rounding, too.
bool isDeep(Operation *op) {
  constexpr int64_t leastDepth = 8, leastColumns = 8;
  auto weights = cast<ShapedType>(op->getOperand(1).getType());
  if (auto conv = dyn_cast<nn::ConvOp>(op))
    return weights.getDimSize(1) >= leastDepth &&
           weights.getDimSize(0) >= leastColumns * int64_t(conv.getGroups());
  return weights.getRank() == 2 && weights.getDimSize(0) >= leastDepth &&
         weights.getDimSize(1) >= leastColumns &&
         nn::shapeOf(op->getOperand(0)).back().isConstant();
}

} // namespace

SmallVector<Quantizable> findQuantizable(func::FuncOp function) {
  if (function.isPrivate())
    return {};
  DenseSet<Value> constants = findConstants(function.front());
  llvm::MapVector<std::pair<Value, OperationName>, Quantizable> found;
  llvm::StringMap<int> namesakes;
  for (Operation &op : function.front()) {
    if (!isa<nn::ConvOp, nn::MatmulOp>(op))
      continue;
    // Every product is counted, since which ones qualify may depend on the shapes.
    auto node = op.getLoc()->findInstanceOf<NameLoc>();
    std::string layer = node ? node.getName().str() : "";
    if (int earlier = namesakes[layer]++)
      layer += fmt::format(" ({})", earlier + 1);
    if (!nn::scalarTypeOf(op.getResult(0).getType()).isF32() ||
        !constants.contains(op.getOperand(1)) || !isDeep(&op))
      continue;
    found.try_emplace({op.getOperand(0), op.getName()}, Quantizable{layer})
        .first->second.products.push_back(&op);
  }
  return llvm::to_vector(llvm::make_second_range(found));
}

void addResult(func::FuncOp function, Value tensor, StringRef name) {
  Builder builder(function.getContext());
  Operation *end = function.front().getTerminator();
  end->insertOperands(end->getNumOperands(), tensor);
  std::ignore = function.insertResult(
      function.getNumResults(), tensor.getType(),
      builder.getDictionaryAttr({{nn::nameAttrName, builder.getStringAttr(name)}}));
}

} // namespace remx
