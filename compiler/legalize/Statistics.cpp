// Lowers the operators that scan, count or order the elements of a tensor.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// Routines exist for the working types only.
Value widen(Builder &b, Value tensor) { return convert(b, tensor, workingType(tensor.getType())); }

Value flatten(Builder &b, Value tensor) {
  return nn::reshape(b, tensor, nn::product(shapeOf(tensor)));
}

/// A matrix with a row for each position outside `axes`, and a column for each inside.
Value asRows(Builder &b, Value tensor, const mx::ReducedAxes &axes) {
  Shape rest = axes.rest();
  Shape box = axes.box();
  Value moved = nn::gather(b, tensor, join(rest, box), [&](Indices at) {
    return axes.locate(at.take_front(rest.size()), at.take_back(box.size()));
  });
  return nn::reshape(b, widen(b, moved), {nn::product(rest), nn::product(box)});
}

/// The place between two ranks that stands for `exact`.
Scalar chooseRank(mx::Interpolation interpolation, Scalar exact) {
  using enum mx::Interpolation;
  Scalar above = -floor(-exact);
  switch (interpolation) {
  case Linear:
    return exact;
  case Lower:
    return floor(exact);
  case Higher:
    return above;
  case Midpoint:
    return (floor(exact) + above) / 2;
  case Nearest:
    return select(exact - floor(exact) < 0.5, floor(exact), above);
  }
  llvm_unreachable("all kinds are covered");
}

} // namespace

Value lower(Builder &b, mx::CumsumOp op) {
  constexpr int64_t columnsPerItem = 512;
  Shape shape = shapeOf(op.getType());
  size_t axis = mx::wrapAxis(op.getAxis(), shape.size());
  Shape folded{nn::product(Indices(shape).take_front(axis)), shape[axis],
               nn::product(Indices(shape).drop_front(axis + 1))};
  Value input = nn::reshape(b, convert(b, op.getInput(), workingType(op.getType())), folded);
  Value sums = call(b, {.name = nameFor("cumsum", input.getType()),
                        .operands = {input},
                        .results = {input.getType()},
                        .numbers = {columnsPerItem},
                        .items = folded[0] * nn::ceilDiv(folded[2], columnsPerItem),
                        .cycles = nn::product(shape)})[0];
  return convert(b, nn::reshape(b, sums, shape), getElementTypeOrSelf(op.getType()));
}

Value lower(Builder &b, mx::TallyOp op) {
  Shape bins = shapeOf(op.getType());
  Type working = workingType(op.getType());
  Routine routine{.name = op.getWeights() ? nameFor("tally", working) : "tally",
                  .operands = {convert(b, op.getPositions(), b.getI64Type())},
                  .results = {nn::tensorType(bins, working)},
                  .cycles = 2 * shapeOf(op.getPositions())[0]};
  if (op.getWeights())
    routine.operands.push_back(widen(b, op.getWeights()));
  return convert(b, call(b, routine)[0], getElementTypeOrSelf(op.getType()));
}

Value lower(Builder &b, mx::SearchOp op) {
  Value values = flatten(b, widen(b, op.getValues()));
  Expr count = shapeOf(values)[0];
  Value places = call(b, {.name = nameFor("search", values.getType()),
                          .operands = {widen(b, op.getSorted()), values},
                          .results = {nn::tensorType(count, b.getI64Type())},
                          .items = count,
                          .cycles = 10 * count})[0];
  return nn::reshape(b, places, shapeOf(op.getType()));
}

Value lower(Builder &b, mx::PercentileOp op) {
  mx::ReducedAxes axes(shapeOf(op.getInput()), op.getAxes(), op.getKeepdims());
  Value rows = asRows(b, op.getInput(), axes);
  Shape matrix = shapeOf(rows);
  Value sorted = call(b, {.name = nameFor("sort_rows", rows.getType()),
                          .operands = {rows},
                          .results = {rows.getType()},
                          .items = matrix[0],
                          .cycles = 50 * nn::product(matrix)})[0];
  size_t leading = shapeOf(op.getPercents()).size();
  Type working = workingType(op.getType());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar last = e.index(matrix[1] - 1);
    Scalar percent = e.read(op.getPercents(), at.take_front(leading)).to(b.getF64Type());
    // MXNet rounds the rank to float32, which decides the side that it falls on.
    Scalar rank = chooseRank(op.getInterpolation(),
                             (percent * last.to(percent.type()) / 100).to(b.getF32Type()));
    Expr row = nn::dot(at.drop_front(leading), nn::rowMajorStrides(axes.rest()));
    auto value = [&](Scalar place) {
      return e.read(sorted, {row, Expr::operand(0)}, clamp(place, 0, last)).to(working);
    };
    Scalar below = rank.to(last.type());
    Scalar weight = rank - floor(rank);
    return select(weight == 0, value(below),
                  value(below) * (1 - weight).to(working) + value(below + 1) * weight.to(working));
  });
}

Values lower(Builder &b, mx::UniqueOp op) {
  Shape input = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), input.size());
  Value rows = asRows(b, op.getInput(),
                      mx::ReducedAxes(input, ArrayRef(int64_t(axis)),
                                      /*keepdims=*/false, /*exclude=*/true));
  Type list = op.getInverse().getType();
  ResultRange found =
      call(b, {.name = nameFor("unique", rows.getType()),
               .operands = {rows},
               .results = {list, list, list, nn::tensorType(Expr(1), b.getI64Type()),
                           nn::tensorType({input[axis], 2}, b.getI64Type())},
               .cycles = 100 * input[axis]});
  Expr count = shapeOf(op.getFirsts())[0];
  measure(b, count, found[3]);
  auto cut = [&](Value whole) {
    return nn::gather(b, whole, count, [](Indices at) { return Shape(at); });
  };
  Value slices = compute(b, op.getSlices().getType(), [&](Element &e, Indices at) {
    return e.read(op.getInput(), replaceAt(at, axis, Expr::operand(0)), e.read(found[0], at[axis]));
  });
  return {slices, cut(found[0]), found[1], cut(found[2])};
}

Values lower(Builder &b, mx::HawkesOp op) {
  Shape state = shapeOf(op.getBackground());
  Type element = getElementTypeOrSelf(op.getBackground());
  Type working = workingType(element);
  Routine routine{.name = nameFor("hawkes", working),
                  .results = {nn::tensorType(state[0], working), nn::tensorType(state, working),
                              nn::tensorType(state, working)},
                  .items = state[0],
                  .cycles = 60 * state[0] * (state[1] + shapeOf(op.getLags())[1])};
  for (OpOperand &operand : op->getOpOperands())
    routine.operands.push_back(
        convert(b, operand.get(), &operand == &op.getMarksMutable() ? b.getI64Type() : working));
  ResultRange results = call(b, routine);
  return {convert(b, results[0], element), convert(b, results[1], element)};
}

Value lower(Builder &b, mx::CastLikeOp op) {
  return convert(b, op.getInput(), getElementTypeOrSelf(op.getType()));
}

} // namespace remx::legalize
