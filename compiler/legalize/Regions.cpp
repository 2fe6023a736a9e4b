// Lowers pooling over regions of interest. The routines work channels-last, like the convolutions
// on either side of them.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

#include <numbers>

using namespace mlir;

namespace remx::legalize {
namespace {

/// Completes and calls `routine`, whose first two operands are images and regions.
Value pool(Builder &b, Routine routine, ArrayRef<int64_t> size) {
  Type type = getElementTypeOrSelf(routine.operands[0]);
  Expr channels = shapeOf(routine.operands[0]).back();
  Shape bins{shapeOf(routine.operands[1])[0], size[0], size[1]};
  routine.name = nameFor(routine.name, type);
  routine.results = {nn::tensorType(join(bins, channels), type)};
  routine.items = nn::product(bins);
  routine.cycles = routine.items * (channels + 100);
  return call(b, routine)[0];
}

/// The cosine and the sine of each region's angle.
Value turnsOf(Builder &b, Value regions) {
  Type type = getElementTypeOrSelf(regions);
  return compute(b, {shapeOf(regions)[0], 2}, type, [&](Element &e, Indices at) {
    Scalar degrees = e.read(regions, {at[0], 5}).to(b.getF64Type());
    Scalar angle = (degrees * std::numbers::pi / 180).to(type);
    return select(e.index(at[1]) == 0, angle.apply<math::CosOp>(), angle.apply<math::SinOp>());
  });
}

/// As (R, classes, 2, parts, parts). Without any, one class moves nowhere.
Value offsetsOf(Builder &b, mx::RoiPoolOp op, Type type) {
  if (!op.getOffsets())
    return compute(b, {shapeOf(op.getRois())[0], 1, 2, 1, 1}, type,
                   [&](Element &e, Indices) { return e.constant(0, type); });
  Shape shape = shapeOf(op.getOffsets());
  shape[1] = nn::floorDiv(shape[1], 2);
  return nn::reshape(b, convert(b, op.getOffsets(), type), insertAt(shape, 2, 2));
}

} // namespace

Value lower(Builder &b, mx::RoiPoolOp op) {
  Type type = workingType(op.getType());
  Shape input = shapeOf(op.getInput());
  int64_t side = op.getGroups()[0];
  int64_t groups = side * op.getGroups()[1];
  Value images =
      compute(b, {input[0], groups, input[2], input[3], shapeOf(op.getType())[1]}, type,
              [&](Element &e, Indices at) {
                return e.read(op.getInput(), {at[0], at[4] * groups + at[1], at[2], at[3]});
              });
  Value regions = convert(b, op.getRois(), type);
  auto describe = [&]() -> Routine {
    using enum mx::RegionPooling;
    switch (op.getKind()) {
    case Max:
      return {"roi_max", {images, regions}, {}, {op.getScale()}};
    case Mean:
      return {"roi_mean", {images, regions}, {}, {op.getScale(), side}};
    case Deformed:
      return {"roi_deformed",
              {images, regions, offsetsOf(b, op, type)},
              {},
              {op.getScale(), side, op.getSamples(), op.getOffsetScale()}};
    case Sampled:
    case Centered:
      return {"roi_align",
              {images, regions},
              {},
              {op.getScale(), op.getSamples(), op.getKind() == Centered}};
    case Rotated:
      return {"roi_rotated",
              {images, regions, turnsOf(b, regions)},
              {},
              {op.getScale(), op.getSamples()}};
    }
    llvm_unreachable("all kinds are covered");
  };
  return restore(b, nn::transpose(b, pool(b, describe(), op.getSize()), {0, 3, 1, 2}),
                 op.getType());
}

Values lower(Builder &b, mx::MaskTargetOp op) {
  Type type = workingType(op.getMasks().getType());
  Shape masks = shapeOf(op.getMasks());
  Shape regions = shapeOf(op.getMatches());
  // Each mask is an image of one channel.
  Value images = nn::reshape(b, convert(b, op.getMasks(), type),
                             {masks[0] * masks[1], 1, masks[2], masks[3], 1});
  Value rows = compute(b, join(regions, Expr(5)), type, [&](Element &e, Indices at) {
    Scalar match = e.read(op.getMatches(), at.drop_back()).to(b.getI64Type());
    Scalar image =
        select((match >= 0) & (match < e.index(masks[1])), e.index(at[0] * masks[1]) + match, -1);
    return e.when(
        at[2] - 1, [&] { return e.read(op.getBoxes(), {at[0], at[1], at[2] - 1}); },
        image.to(type));
  });
  Value pooled = pool(b,
                      {.name = "roi_align",
                       .operands = {images, nn::reshape(b, rows, {nn::product(regions), 5})},
                       .numbers = {1.0, op.getSamples(), op.getCentered()}},
                      op.getSize());
  Value targets = compute(b, op.getTargets().getType(), [&](Element &e, Indices at) {
    return e.read(pooled, {at[0] * regions[1] + at[1], at[3], at[4], 0});
  });
  return {targets, compute(b, op.getWeights().getType(), [&](Element &e, Indices at) {
            return e.read(op.getClasses(), at.take_front(2)) == e.number(at[2], type);
          })};
}

} // namespace remx::legalize
