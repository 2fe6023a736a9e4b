// Lowers the operators that cut tensors apart, join them, or add a border.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// `index` folded into an axis by mirrors at both ends, which with `doubles` repeat the end
/// elements. Unless it `isFar`, one reflection is enough.
Expr mirror(const Expr &index, const Expr &extent, bool doubles, bool isFar) {
  int64_t gap = doubles ? 1 : 0;
  Expr period = 2 * (extent - 1 + gap);
  Expr folded = nn::max(index, -gap - index);
  if (isFar)
    folded = nn::mod(folded, nn::max(period, 1));
  return nn::min(folded, period - gap - folded);
}

Value concat(Builder &b, Type type, ValueRange all, size_t axis) {
  SmallVector<Value> parts = all;
  llvm::erase_if(parts, [&](Value part) { return shapeOf(part)[axis] == 0; });
  if (parts.size() == 1)
    return parts.front();
  return b.create<nn::ConcatOp>(type, parts, axis, DenseI64ArrayAttr(), /*dense=*/false);
}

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
  size_t axis = mx::wrapAxis(mx::axisFor(op, input.size()), input.size());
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
  size_t rank = shapeOf(op.getType()).size();
  return concat(b, op.getType(), op.getParts(), mx::wrapAxis(mx::axisFor(op, rank), rank));
}

/// Appends the new slices, and then gathers them all into their order.
Value lower(Builder &b, mx::InsertOp op) {
  Shape input = shapeOf(op.getInput());
  Shape result = shapeOf(op.getType());
  size_t axis = mx::wrapAxis(op.getAxis(), input.size());
  size_t along = shapeOf(op.getPositions()).empty() ? 0 : axis;
  Expr count = result[axis] - input[axis];
  Value added = compute(b, replaceAt(input, axis, count), getElementTypeOrSelf(op.getType()),
                        [&](Element &e, Indices at) {
                          return e.readBroadcast(op.getValues(),
                                                 insertAt(eraseAt(at, axis), along, at[axis]));
                        });
  Value all = concat(b, op.getType(), {op.getInput(), added}, axis);
  Value positions = compute(b, count, b.getI64Type(), [&](Element &e, Indices at) {
    return e.readBroadcast(op.getPositions(), at);
  });
  Value order = call(b, {.name = "interleave",
                         .operands = {positions},
                         .results = {nn::tensorType(result[axis], b.getI64Type()),
                                     nn::tensorType(input[axis] + 1, b.getI64Type())},
                         .cycles = 4 * result[axis]})[0];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.read(all, replaceAt(at, axis, Expr::operand(0)), e.read(order, at[axis]));
  });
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
      case mx::PadMode::Symmetric:
        if (before > 0 || after > 0)
          index = mirror(index, extent, op.getMode() == mx::PadMode::Symmetric,
                         op.getNumpy() && !(last - std::max(before, after)).isNonNegative());
        break;
      }
    }
    return e.when(
        inside, [&] { return e.read(op.getInput(), source); },
        e.constant(op.getValue(), getElementTypeOrSelf(op.getType())));
  });
}

} // namespace remx::legalize
