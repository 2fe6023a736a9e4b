#include "compiler/optimize/Layout.h"

#include "dialects/nn/Bodies.h"
#include "dialects/nn/Compute.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx {

Order rowMajor(size_t rank) { return llvm::to_vector<4>(llvm::seq<int64_t>(int64_t(rank))); }

std::optional<Order> orderOf(Value tensor) {
  Order plain = rowMajor(nn::shapeOf(tensor).size());
  if (!tensor.getDefiningOp())
    return plain;
  return llvm::TypeSwitch<Operation *, std::optional<Order>>(tensor.getDefiningOp())
      .Case<nn::ComputeOp, nn::ConcatOp>([](auto op) -> std::optional<Order> {
        if (std::optional<ArrayRef<int64_t>> order = op.getOrder())
          return Order(*order);
        return std::nullopt;
      })
      .Case([](nn::ConvOp) { return channelsLast(); })
      .Default([&](Operation *) { return plain; });
}

bool mustBeDense(Value tensor) {
  return !tensor.getDefiningOp() ||
         llvm::TypeSwitch<Operation *, bool>(tensor.getDefiningOp())
             .Case<nn::ComputeOp, nn::ConcatOp>([](auto op) { return op.getDense(); })
             .Case<nn::ConvOp, nn::MatmulOp>(
                 [](auto op) { return op.getAlgorithm() == nn::Algorithm::Library; })
             .Default(true);
}

bool sameOrder(Value tensor, ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  nn::Shape shape = nn::shapeOf(tensor);
  auto matters = [&](int64_t axis) { return shape[axis] != 1; };
  return llvm::equal(llvm::make_filter_range(a, matters), llvm::make_filter_range(b, matters));
}

nn::Shape denseStrides(ArrayRef<nn::Expr> shape, ArrayRef<int64_t> order) {
  nn::Shape strides(shape.size());
  nn::Expr stride = 1;
  for (int64_t axis : llvm::reverse(order)) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

void setOrder(Operation *op, ArrayRef<int64_t> order, bool dense) {
  llvm::TypeSwitch<Operation *>(op).Case<nn::ComputeOp, nn::ConcatOp>([&](auto typed) {
    typed.setOrder(order);
    typed.setDense(dense || typed.getDense());
  });
}

void insertCopy(OpOperand &use, ArrayRef<int64_t> order, bool dense) {
  Value source = use.get();
  Operation *user = nn::tensorOpOf(use.getOwner());
  ImplicitLocOpBuilder builder(source.getDefiningOp() ? source.getLoc() : user->getLoc(), user);
  nn::ComputeOp copy = nn::compute(builder, source.getType(), [&](nn::Body &body, nn::Indices at) {
    return body.read(source, at);
  });
  setOrder(copy, order, dense);
  use.set(copy);
}

void requireOrder(OpOperand &use, ArrayRef<int64_t> order, bool dense) {
  Value tensor = use.get();
  std::optional<Order> current = orderOf(tensor);
  if (current && !sameOrder(tensor, *current, order))
    insertCopy(use, order, dense);
  else if (isa_and_present<nn::ComputeOp, nn::ConcatOp>(tensor.getDefiningOp()))
    setOrder(tensor.getDefiningOp(), order, dense);
  else if (dense && !mustBeDense(tensor))
    insertCopy(use, order, dense); // It becomes a view, and costs nothing, if there are no gaps.
}

} // namespace remx
