// Lowers sorting.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"
#include "compiler/legalize/Workspace.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// A matrix with a row for each line of `tensor` along `axis`.
Value toLines(Builder &b, Value tensor, size_t axis) {
  Shape shape = shapeOf(tensor);
  Shape others = eraseAt(shape, axis);
  Value moved = nn::gather(b, tensor, join(others, shape[axis]),
                           [&](Indices at) { return insertAt(at.drop_back(), axis, at.back()); });
  return nn::reshape(b, moved, {nn::product(others), shape[axis]});
}

Value fromLines(Builder &b, Value lines, Type tensor, size_t axis) {
  Shape strides = nn::rowMajorStrides(eraseAt(shapeOf(tensor), axis));
  return compute(b, tensor, [&](Element &e, Indices at) {
    return e.read(lines, {nn::dot(eraseAt(at, axis), strides), at[axis]});
  });
}

} // namespace

Values lower(Builder &b, mx::TopOp op) {
  Shape result = shapeOf(op.getValues());
  size_t axis = mx::wrapAxis(op.getAxis(), result.size());
  Type type = workingType(op.getInput().getType());
  Value lines = toLines(b, convert(b, op.getInput(), type), axis);
  Expr rows = shapeOf(lines)[0];
  Expr length = shapeOf(lines)[1];
  Shape kept{rows, result[axis]};
  ResultRange top =
      call(b, {.name = nameFor("top", type),
               .operands = {lines},
               .results = {nn::tensorType(kept, type), nn::tensorType(kept, b.getI64Type()),
                           rankingSpace(rows, length, kept[1], type)},
               .numbers = {op.getAscending()},
               .items = rows,
               .cycles = rows * (length + 30 * kept[1] + 100)});
  return {fromLines(b, top[0], op.getValues().getType(), axis),
          fromLines(b, top[1], op.getIndices().getType(), axis)};
}

Value lower(Builder &b, mx::MarkOp op) {
  Shape shape = shapeOf(op.getType());
  size_t axis = mx::wrapAxis(op.getAxis(), shape.size());
  Shape marks = shapeOf(op.getIndices());
  Value positions = compute(b, marks, b.getI64Type(), [&](Element &e, Indices at) {
    Shape strides = nn::rowMajorStrides(shape);
    return e.read(op.getIndices(), at).to(b.getI64Type()) * e.index(strides[axis]) +
           e.index(nn::dot(replaceAt(at, axis, 0), strides));
  });
  Type element = getElementTypeOrSelf(op.getType());
  Value ones =
      compute(b, marks, element, [&](Element &e, Indices) { return e.constant(1, element); });
  return scatter(b, op.getType(), positions, ones, /*base=*/{}, /*depth=*/shape.size());
}

} // namespace remx::legalize
