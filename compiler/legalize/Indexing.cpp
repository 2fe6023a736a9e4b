// Lowers the operators that read at positions given by data.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// An index of any type as an i64 inside an axis of `extent`.
Scalar confine(Element &e, Scalar index, const Expr &extent, bool wrap = false) {
  Scalar last = e.index(extent - 1);
  index = index.to(last.type());
  return wrap ? index % e.index(extent) : clamp(index, 0, last);
}

Value take(Builder &b, Type type, Value input, Value indices, size_t axis, bool wrap) {
  size_t rank = shapeOf(indices).size();
  return compute(b, type, [&](Element &e, Indices at) {
    Scalar index = confine(e, e.read(indices, at.slice(axis, rank)), shapeOf(input)[axis], wrap);
    Shape others = join(at.take_front(axis), at.drop_front(axis + rank));
    return e.read(input, insertAt(others, axis, Expr::operand(0)), index);
  });
}

} // namespace

Value lower(Builder &b, mx::TakeOp op) {
  size_t axis = mx::wrapAxis(op.getAxis(), shapeOf(op.getInput()).size());
  return take(b, op.getType(), op.getInput(), op.getIndices(), axis, op.getWrap());
}

Value lower(Builder &b, mx::EmbeddingOp op) {
  return take(b, op.getType(), op.getTable(), op.getIndices(), /*axis=*/0, /*wrap=*/false);
}

Value lower(Builder &b, mx::PickOp op) {
  Shape input = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), input.size());
  Shape kept = replaceAt(input, axis, 1);
  Value indices = nn::reshape(b, op.getIndices(), kept);
  Value picked = compute(b, kept, getElementTypeOrSelf(op.getType()), [&](Element &e, Indices at) {
    Scalar index = confine(e, e.read(indices, at), input[axis], op.getWrap());
    return e.read(op.getInput(), replaceAt(at, axis, Expr::operand(0)), index);
  });
  return nn::reshape(b, picked, shapeOf(op.getType()));
}

Value lower(Builder &b, mx::GatherNdOp op) {
  Shape input = shapeOf(op.getInput());
  Shape indices = shapeOf(op.getIndices());
  int64_t depth = indices.front().constantTerm();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape source;
    SmallVector<Scalar> coordinates;
    for (int64_t axis = 0; axis < depth; ++axis) {
      Scalar index = e.read(op.getIndices(), join(Expr(axis), at.take_front(indices.size() - 1)))
                         .to(b.getI64Type());
      coordinates.push_back(
          confine(e, select(index < 0, index + e.index(input[axis]), index), input[axis]));
      source.push_back(Expr::operand(axis));
    }
    return e.read(op.getInput(), join(source, at.take_back(input.size() - depth)), coordinates);
  });
}

Value lower(Builder &b, mx::OneHotOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar isOn = e.read(op.getIndices(), at.drop_back()).to(b.getI64Type()) == e.index(at.back());
    Scalar on = e.constant(op.getOn(), op.getDtype());
    return select(isOn, on, e.constant(op.getOff(), op.getDtype()));
  });
}

Value lower(Builder &b, mx::BooleanMaskOp op) {
  Shape result = shapeOf(op.getType());
  size_t axis = mx::wrapAxis(op.getAxis(), result.size());
  Value positions = nonzero(b, op.getMask(), result[axis]);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.read(op.getInput(), replaceAt(at, axis, Expr::operand(0)),
                  e.read(positions, at[axis]));
  });
}

} // namespace remx::legalize
