// Lowers the operators that read no elements.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {
namespace {

Value fill(Builder &b, Type type, double value) {
  return compute(
      b, type, [&](Element &e, Indices) { return e.constant(value, getElementTypeOrSelf(type)); });
}

template <typename Op>
Value arange(Builder &b, Op op) {
  Type element = getElementTypeOrSelf(op.getType());
  Shape strides = nn::rowMajorStrides(shapeOf(op.getType()));
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar count =
        e.number(nn::floorDiv(nn::dot(at, strides), op.getRepeat()), workingType(element));
    return count * e.constant(op.getStep(), element) + e.constant(op.getStart(), element);
  });
}

} // namespace

Value lower(Builder &b, mx::WeightOp op) {
  return b.create<nn::ConstantOp>(op.getType(), op.getName());
}

Value lower(Builder &b, mx::FillOp op) { return fill(b, op.getType(), op.getValue()); }
Value lower(Builder &b, mx::FillLikeOp op) { return fill(b, op.getType(), op.getValue()); }
Value lower(Builder &b, mx::ArangeOp op) { return arange(b, op); }
Value lower(Builder &b, mx::ArangeLikeOp op) { return arange(b, op); }

Value lower(Builder &b, mx::ShapeArrayOp op) {
  Shape shape = shapeOf(op.getInput());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.choose(at[0], shape.size(), [&](size_t axis) { return e.index(shape[axis]); });
  });
}

Value lower(Builder &b, mx::MeasureOp op) {
  for (auto [axis, extent] : llvm::enumerate(shapeOf(op.getType())))
    measure(b, extent, compute(b, Expr(1), b.getI64Type(), [&](Element &e, Indices) {
              return clamp(e.read(op.getExtents(), Expr(int64_t(axis))), 0, UINT32_MAX);
            }));
  return fill(b, op.getType(), 0);
}

} // namespace remx::legalize
