// Lowers the operators that reduce whole axes.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

using mx::ReduceKind;
using Reader = function_ref<Scalar(Indices)>;

/// The first position, in row-major order, of the extreme value or of a NaN.
Scalar findExtreme(Element &e, Combiner combiner, Indices box, Reader read) {
  Scalar extreme = e.reduce(combiner, box, read);
  return e.reduce(Combiner::Min, box, [&](Indices at) {
    Scalar x = read(at);
    Scalar position = e.index(nn::dot(at, nn::rowMajorStrides(box)));
    return select((x == extreme) | isNan(x), position, e.index(nn::product(box)));
  });
}

Scalar reduce(Element &e, ReduceKind kind, Indices box, Reader read) {
  auto over = [&](Combiner combiner, function_ref<Scalar(Scalar)> map) {
    return e.reduce(combiner, box, [&](Indices at) { return map(read(at)); });
  };
  using enum ReduceKind;
  switch (kind) {
  case Sum:
    return e.reduce(Combiner::Add, box, read);
  case Mean: {
    Scalar sum = e.reduce(Combiner::Add, box, read);
    return sum / e.number(nn::product(box), sum.type());
  }
  case Prod:
    return e.reduce(Combiner::Mul, box, read);
  case Max:
    return e.reduce(Combiner::Max, box, read);
  case Min:
    return e.reduce(Combiner::Min, box, read);
  case Nansum:
    return over(Combiner::Add, [](Scalar x) { return select(isNan(x), 0, x); });
  case Nanprod:
    return over(Combiner::Mul, [](Scalar x) { return select(isNan(x), 1, x); });
  case Norm1:
    return over(Combiner::Add, abs);
  case Norm2:
    return sqrt(over(Combiner::Add, [](Scalar x) { return x * x; }));
  case Argmax:
    return findExtreme(e, Combiner::Max, box, read);
  case Argmin:
    return findExtreme(e, Combiner::Min, box, read);
  }
  llvm_unreachable("all kinds are covered");
}

} // namespace

Value lower(Builder &b, mx::ReduceOp op) {
  Shape input = shapeOf(op.getInput());
  Shape box;
  for (auto [axis, extent] : llvm::enumerate(input))
    if (op.reduces(axis, input.size()))
      box.push_back(extent);
  Type working = workingType(op.givesPositions() ? op.getInput().getType() : op.getType());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return reduce(e, op.getKind(), box, [&](Indices inner) {
      Shape source;
      const Expr *nextInner = inner.begin();
      const Expr *nextOuter = at.begin();
      for (size_t axis = 0; axis < input.size(); ++axis) {
        if (op.reduces(axis, input.size()))
          source.push_back(*nextInner++);
        else
          source.push_back(op.getKeepdims() ? at[axis] : *nextOuter++);
      }
      return e.read(op.getInput(), source).to(working);
    });
  });
}

} // namespace remx::legalize
