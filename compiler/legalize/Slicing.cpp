// Lowers the operators that cut tensors apart, join them, or add a border.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

Expr absolute(const Expr &x) { return nn::max(x, -x); }

} // namespace

Value lower(Builder &b, mx::SliceOp op) {
  Shape input = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), input.size());
  Expr begin = op.getBounds(input[axis]).begin;
  return nn::gather(b, op.getInput(), shapeOf(op.getType()), [&](Indices at) {
    return replaceAt(at, axis, begin + at[axis] * op.getStep());
  });
}

Value lower(Builder &b, mx::SliceLikeOp op) {
  return nn::gather(b, op.getInput(), shapeOf(op.getType()), [](Indices at) { return Shape(at); });
}

Value lower(Builder &b, mx::CropOp op) {
  Shape input = shapeOf(op.getInput());
  Shape result = shapeOf(op.getType());
  return nn::gather(b, op.getInput(), result, [&](Indices at) {
    Shape source(at);
    for (size_t axis : {2, 3})
      source[axis] +=
          op.getCenter() ? nn::floorDiv(input[axis] - result[axis], 2) : op.getOffset()[axis - 2];
    return source;
  });
}

Values lower(Builder &b, mx::SplitOp op) {
  Shape input = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), input.size());
  Values pieces(op.getPieces().size());
  for (auto [number, piece] : llvm::enumerate(op.getPieces())) {
    if (piece.use_empty())
      continue;
    Expr begin =
        op.getSqueeze() ? int64_t(number) : op.getPiece(int64_t(number), input[axis]).begin;
    pieces[number] = nn::gather(b, op.getInput(), shapeOf(piece), [&](Indices at) {
      return at.size() < input.size() ? insertAt(at, axis, begin)
                                      : replaceAt(at, axis, begin + at[axis]);
    });
  }
  return pieces;
}

Value lower(Builder &b, mx::ConcatOp op) {
  if (op.getParts().size() == 1)
    return op.getParts().front();
  return b.create<nn::ConcatOp>(op.getType(), op.getParts(),
                                mx::wrapAxis(op.getAxis(), shapeOf(op.getType()).size()),
                                DenseI64ArrayAttr(), /*dense=*/false);
}

Value lower(Builder &b, mx::PadOp op) {
  Shape input = shapeOf(op.getInput());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape source(at);
    Shape inside;
    for (auto [axis, index, extent] : llvm::enumerate(source, input)) {
      int64_t before = op.getWidth()[2 * axis];
      int64_t after = op.getWidth()[2 * axis + 1];
      index = index - before;
      Expr last = extent - 1;
      switch (op.getMode()) {
      case mx::PadMode::Constant:
        inside.append({index, after > 0 ? last - index : 0});
        break;
      case mx::PadMode::Edge:
        index = nn::max(after > 0 ? nn::min(index, last) : index, 0);
        break;
      case mx::PadMode::Reflect:
        index = after > 0 ? last - absolute(last - absolute(index)) : absolute(index);
        break;
      }
    }
    return e.when(
        inside, [&] { return e.read(op.getInput(), source); },
        e.constant(op.getValue(), getElementTypeOrSelf(op.getType())));
  });
}

} // namespace remx::legalize
