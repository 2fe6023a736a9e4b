// Lowers the operators that read images at displaced positions.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// One of the two pixels around a position on an axis. One outside the image is read at the edge.
struct Neighbour {
  Scalar index, isInside, share;
};

std::array<Neighbour, 2> neighboursAt(Element &e, Scalar coordinate, const Expr &extent) {
  Scalar last = e.number(extent - 1, coordinate.type());
  Scalar position = (coordinate + 1) * last * 0.5;
  Scalar low = floor(position);
  Scalar limit = e.index(extent - 1);
  auto neighbour = [&](Scalar whole, Scalar share) {
    return Neighbour{clamp(whole.to(limit.type()), 0, limit), (whole >= 0) & (whole <= last),
                     share};
  };
  return {neighbour(low, 1 - (position - low)), neighbour(low + 1, position - low)};
}

} // namespace

Value lower(Builder &b, mx::GridOp op) {
  Shape shape = shapeOf(op.getType());
  Type type = workingType(op.getType());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    // Channel 0 is x, which is the last axis.
    auto pixel = [&](size_t channel) { return e.number(at[3 - channel], type); };
    auto radius = [&](size_t channel) { return e.number(shape[3 - channel] - 1, type) * 0.5; };
    if (!op.getSize()) {
      Scalar moved = e.read(op.getInput(), at) + e.choose(at[1], 2, pixel);
      return moved / e.choose(at[1], 2, radius) - 1;
    }
    auto entry = [&](int64_t column) { return e.read(op.getInput(), {at[0], 3 * at[1] + column}); };
    Scalar sum = entry(2);
    for (int64_t channel : {0, 1})
      sum = sum + entry(channel) * (pixel(channel) * (1 / radius(channel)) - 1);
    return sum;
  });
}

Value lower(Builder &b, mx::GridSampleOp op) {
  Shape input = shapeOf(op.getInput());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto columns = neighboursAt(e, e.read(op.getGrid(), replaceAt(at, 1, 0)), input[3]);
    auto rows = neighboursAt(e, e.read(op.getGrid(), replaceAt(at, 1, 1)), input[2]);
    Scalar sum = 0;
    for (const Neighbour &y : rows)
      for (const Neighbour &x : columns) {
        Scalar pixel = e.read(op.getInput(), {at[0], at[1], Expr::operand(0), Expr::operand(1)},
                              {y.index, x.index});
        sum = sum + select(y.isInside & x.isInside, pixel, 0) * (y.share * x.share);
      }
    return sum;
  });
}

Value lower(Builder &b, mx::DeformOp op) {
  Type type = workingType(op.getType());
  Shape offsets = shapeOf(op.getOffsets());
  ArrayRef<int64_t> kernel = op.getKernel();
  int64_t fields = op.getMask() ? 3 : 2;
  Shape taps{offsets[2], kernel[0], offsets[3], kernel[1]};
  Value points = compute(
      b, join(join(offsets[0], taps), {op.getGroups(), fields}), type, [&](Element &e, Indices at) {
        Expr tap = (at[5] * kernel[0] + at[2]) * kernel[1] + at[4];
        Expr axis = nn::min(at[6], 1);
        Scalar origin = e.choose(axis, 2, [&](size_t k) {
          return e.number(at[1 + 2 * k] * op.getStride()[k] + at[2 + 2 * k] * op.getDilate()[k] -
                              op.getPad()[k],
                          type);
        });
        Scalar point = origin + e.read(op.getOffsets(), {at[0], 2 * tap + axis, at[1], at[3]});
        if (!op.getMask())
          return point;
        return select(e.index(at[6]) == 2, e.read(op.getMask(), {at[0], tap, at[1], at[3]}), point);
      });

  Shape result = shapeOf(op.getType());
  Expr count = nn::product(taps);
  Value samples =
      call(b, {.name = nameFor("sample_points", type),
               .operands = {nn::transpose(b, convert(b, op.getInput(), type), {0, 2, 3, 1}),
                            nn::reshape(b, points, {result[0], count, op.getGroups(), fields})},
               .results = {nn::tensorType({result[0], count, result[1]}, type)},
               .items = result[0] * count,
               .cycles = result[0] * count * (result[1] + 30 * op.getGroups())})[0];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.read(samples, {at[0], at[2] * result[3] + at[3], at[1]});
  });
}

Value lower(Builder &b, mx::CorrelationOp op) {
  Type type = workingType(op.getType());
  int64_t radius = op.getReach() / op.getStep();
  Shape patch{op.getKernel(), op.getKernel(), shapeOf(op.getLhs())[1]};
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape shift = nn::delinearize(at[1], {2 * radius + 1, 2 * radius + 1});
    Scalar sum = e.reduce(Combiner::Add, patch, [&](Indices tap) {
      Shape here{at[0], tap[2]};
      Shape there = here;
      for (size_t axis : {0, 1}) {
        here.push_back(at[2 + axis] * op.getStride() + op.getReach() + tap[axis]);
        there.push_back(here.back() + (shift[axis] - radius) * op.getStep());
      }
      Scalar x = e.read(op.getLhs(), here);
      Scalar y = e.read(op.getRhs(), there);
      return op.getSubtracts() ? abs(x - y) : x * y;
    });
    return sum / e.number(nn::product(patch), type);
  });
}

} // namespace remx::legalize
