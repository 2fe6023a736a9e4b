// Lowers the operators that read, build or mask the diagonals of matrices.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

using mx::DiagonalKind;

/// The position of element `step` of a diagonal.
Shape positionOn(int64_t offset, const Expr &step) {
  return {step - std::min<int64_t>(offset, 0), step + std::max<int64_t>(offset, 0)};
}

Value extract(Builder &b, mx::DiagonalOp op) {
  Shape input = shapeOf(op.getInput());
  mx::ReducedAxes axes(input, {{op.getFirst(), op.getSecond()}}, /*keepdims=*/false);
  bool isTransposed =
      mx::wrapAxis(op.getFirst(), input.size()) > mx::wrapAxis(op.getSecond(), input.size());
  return nn::gather(b, op.getInput(), shapeOf(op.getType()), [&](Indices at) {
    return axes.locate(at, positionOn(isTransposed ? -op.getOffset() : op.getOffset(), at.back()));
  });
}

/// The input where the result is on the kept side of the diagonal, or on both, and zero elsewhere.
Value keepBand(Builder &b, mx::DiagonalOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    bool isVector = shapeOf(op.getInput()).size() == 1;
    const Expr &row = at[isVector ? 0 : mx::wrapAxis(op.getFirst(), at.size())];
    Expr column = at[isVector ? 1 : mx::wrapAxis(op.getSecond(), at.size())];
    Expr above = column - row - op.getOffset();
    Shape source = isVector ? Shape{column} : Shape(at);
    Shape kept{op.getKind() == DiagonalKind::Lower ? -above : above};
    if (op.getKind() == DiagonalKind::ExtractOrBuild) {
      kept.push_back(-above);
      source[0] = column - std::max<int64_t>(op.getOffset(), 0);
    }
    return e.when(
        kept, [&] { return e.read(op.getInput(), source); },
        e.constant(0, getElementTypeOrSelf(op.getType())));
  });
}

Value fill(Builder &b, mx::DiagonalOp op) {
  Shape shape = shapeOf(op.getType());
  Value values = convert(b, op.getValues(), getElementTypeOrSelf(op.getType()));
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Expr column = at[0];
    Expr step = at[0];
    // Each new start skips a row.
    if (op.getKind() == DiagonalKind::FillWrapped && at.size() == 2) {
      column = nn::mod(at[0], shape[1] + 1);
      step = at[0] - nn::floorDiv(at[0], shape[1] + 1);
    }
    Shape onDiagonal;
    for (const Expr &index : at.drop_front())
      onDiagonal.append({index - column, column - index});
    return e.when(
        onDiagonal, [&] { return e.read(values, nn::mod(step, shapeOf(values)[0])); },
        e.read(op.getInput(), at));
  });
}

} // namespace

Value lower(Builder &b, mx::DiagonalOp op) {
  if (op.getValues())
    return fill(b, op);
  return shapeOf(op.getType()).size() < shapeOf(op.getInput()).size() ? extract(b, op)
                                                                      : keepBand(b, op);
}

} // namespace remx::legalize
