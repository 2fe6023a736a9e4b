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

Value keepMasked(Builder &b, Type type, Value input, Value mask, size_t axis) {
  Value positions = nonzero(b, mask, shapeOf(type)[axis]);
  return compute(b, type, [&](Element &e, Indices at) {
    return e.read(input, replaceAt(at, axis, Expr::operand(0)), e.read(positions, at[axis]));
  });
}

Value listNonzero(Builder &b, Type type, Value input) {
  Shape shape = shapeOf(input);
  Value positions = nonzero(b, nn::reshape(b, input, nn::product(shape)), shapeOf(type)[0]);
  return compute(b, type, [&](Element &e, Indices at) {
    SmallVector<Scalar> coordinates{e.read(positions, at[0])};
    for (size_t axis = shape.size(); axis-- > 1;) {
      Scalar outer = coordinates.front() / e.index(shape[axis]);
      coordinates.front() = coordinates.front() - outer * e.index(shape[axis]);
      coordinates.insert(coordinates.begin(), outer);
    }
    return e.choose(at[1], coordinates.size(), [&](size_t axis) { return coordinates[axis]; });
  });
}

} // namespace

Value lower(Builder &b, mx::TakeOp op) {
  size_t axis = mx::wrapAxis(op.getAxis(), shapeOf(op.getInput()).size());
  if (op.getMasks() && getElementTypeOrSelf(op.getIndices()).isInteger(1))
    return keepMasked(b, op.getType(), op.getInput(), op.getIndices(), axis);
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
  size_t axis = mx::wrapAxis(op.getAxis(), shapeOf(op.getType()).size());
  return keepMasked(b, op.getType(), op.getInput(), op.getMask(), axis);
}

Value lower(Builder &b, mx::MaskAssignOp op) {
  Shape mask = shapeOf(op.getMask());
  Shape shape = shapeOf(op.getValues());
  Value values = convert(b, op.getValues(), getElementTypeOrSelf(op.getType()));
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Indices inMask = at.slice(op.getAxis(), mask.size());
    Indices trailing = at.drop_front(op.getAxis() + mask.size());
    Shape source = broadcastIndices(
        shape, join(join(at.take_front(op.getAxis()), Expr::operand(0)), trailing));
    SmallVector<Scalar> gathered;
    if (llvm::is_contained(source, Expr::operand(0))) {
      Scalar count = e.read(op.getCounts(), nn::dot(inMask, nn::rowMajorStrides(mask)));
      gathered.push_back(confine(e, count - 1, shape[shape.size() - trailing.size() - 1]));
    }
    Scalar isSelected = e.read(op.getMask(), inMask) != 0;
    Scalar value = e.read(values, source, gathered);
    return select(isSelected, value, e.read(op.getInput(), at));
  });
}

Value lower(Builder &b, mx::CoordinatesOp op) {
  if (op.getKind() == mx::CoordinateKind::Nonzero)
    return listNonzero(b, op.getType(), op.getInput());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    if (op.getKind() == mx::CoordinateKind::Diagonal)
      return e.index(at.back());
    return e.choose(at.back(), at.size() - 1, [&](size_t axis) { return e.index(at[axis]); });
  });
}

/// Shape inference has left the guard.
Value lower(Builder &, mx::CheckOp op) { return op.getInput(); }

} // namespace remx::legalize
