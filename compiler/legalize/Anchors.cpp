// Lowers the operators of SSD and Faster R-CNN, which lay anchors over a map and refine them.
#include "compiler/legalize/Boxes.h"
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"
#include "compiler/legalize/Workspace.h"

#include <cmath>

using namespace mlir;

namespace remx::legalize {
namespace {

/// A matrix with these rows.
Value table(Builder &b, std::vector<std::array<float, 2>> rows) {
  auto owner = std::make_shared<const decltype(rows)>(std::move(rows));
  return b.create<nn::ConstantOp>(
      RankedTensorType::get({std::ssize(*owner), 2}, b.getF32Type()),
      nn::weightsOf(b.getContext()).add("anchors", {std::as_bytes(std::span(*owner)), owner}));
}

/// The width and height in pixels of each anchor, rounded as Faster R-CNN does it.
Value anchorSizes(Builder &b, mx::ProposalOp op) {
  std::vector<std::array<float, 2>> sizes;
  auto stride = float(op.getStride());
  for (double ratio : op.getRatios()) {
    float width = std::floor(std::sqrt(std::floor(stride * stride / float(ratio))) + 0.5F);
    for (double wide : op.getScales()) {
      auto scale = float(wide);
      sizes.push_back(
          {width * scale, std::floor(width * scale / scale * float(ratio) + 0.5F) * scale});
    }
  }
  return table(b, std::move(sizes));
}

} // namespace

Value lower(Builder &b, mx::MultiBoxPriorOp op) {
  SmallVector<double, 4> sizes = op.getSizes();
  SmallVector<double, 4> ratios = op.getRatios();
  std::vector<std::array<float, 2>> rows;
  auto addAnchor = [&](double size, double ratio) {
    rows.push_back({float(size * std::sqrt(ratio)), float(size / std::sqrt(ratio))});
  };
  for (double size : sizes)
    addAnchor(size, ratios.front());
  for (double ratio : llvm::drop_begin(ratios))
    addAnchor(sizes.front(), ratio);
  Value lengths = table(b, std::move(rows));

  Shape map = shapeOf(op.getInput());
  Type f32 = b.getF32Type();
  bool hasSteps = op.getSteps()[0] > 0 && op.getSteps()[1] > 0;
  auto formula = [&](Element &e, Indices at, const Expr &half, const Expr &axis) {
    // The attributes, like the map, have y before x.
    Scalar center = e.choose(1 - axis, 2, [&](size_t k) {
      Scalar step = hasSteps ? op.getSteps()[k] : 1 / e.number(map[2 + k], f32);
      return (e.number(at[k], f32) + op.getOffsets()[k]) * step;
    });
    Scalar aspect = e.number(map[2], f32) / e.number(map[3], f32);
    return endOf(e, half, center,
                 e.read(lengths, {at[2], axis}) * select(e.index(axis) == 0, aspect, 1));
  };
  return restore(b, computeBoxes(b, {map[2], map[3], shapeOf(lengths)[0]}, f32, formula),
                 op.getType());
}

Value lower(Builder &b, mx::MultiBoxDetectionOp op) {
  Type type = workingType(op.getType());
  Shape input = shapeOf(op.getScores());
  Shape anchors{input[0], input[2]};
  auto overObjects = [&](Element &e, Combiner combiner, Indices at, auto term) {
    return e.reduce(combiner, 0, input[1] - 1, [&](const Expr &kind) {
      return term(kind, e.read(op.getScores(), {at[0], kind + 1, at[1]}));
    });
  };
  Value scores = compute(b, anchors, type, [&](Element &e, Indices at) {
    return overObjects(e, Combiner::MaxNumber, at, [](const Expr &, Scalar x) { return x; });
  });
  Value classes = compute(b, anchors, type, [&](Element &e, Indices at) {
    Scalar best = e.read(scores, at);
    Scalar first = overObjects(e, Combiner::Min, at, [&](const Expr &kind, Scalar x) {
      return select(x == best, e.number(kind, b.getI32Type()), INT32_MAX);
    });
    return select((best > -1) & (best >= op.getValidScore()), first, -1);
  });

  Expr topk = atMost(anchors[1], op.getTopk());
  ResultRange results = call(b, {.name = nameFor("multibox_detection", type),
                                 .operands = {classes, scores, convert(b, op.getBoxes(), type)},
                                 .results = {nn::tensorType(shapeOf(op.getType()), type),
                                             rankingSpace(anchors[0], anchors[1], topk, type),
                                             suppressionSpace(anchors[0], topk, type)},
                                 .numbers = {op.getThreshold(), topk, op.getAcrossClasses()},
                                 .items = anchors[0],
                                 .cycles = anchors[0] * (8 * anchors[1] + 100 * topk)});
  return restore(b, results[0], op.getType());
}

Values lower(Builder &b, mx::MultiBoxTargetOp op) {
  Type element = getElementTypeOrSelf(op.getAnchors());
  Type type = workingType(element);
  Shape shape = shapeOf(op.getClasses());
  Expr labelCount = shapeOf(op.getLabels())[1];
  Value backgroundOdds = compute(b, shape, type, [&](Element &e, Indices at) {
    if (op.getMiningRatio() <= 0)
      return e.constant(0, type);
    Expr classes = shapeOf(op.getProbabilities())[1];
    auto logit = [&](const Expr &kind) {
      return e.read(op.getProbabilities(), {at[0], kind, at[1]});
    };
    Scalar peak = e.reduce(Combiner::Max, 0, classes, logit);
    Scalar total = e.reduce(Combiner::Add, 0, classes,
                            [&](const Expr &kind) { return exp(logit(kind) - peak); });
    return exp(logit(0) - peak) / total;
  });
  Type numbers = nn::tensorType(shape, b.getI64Type());
  Expr pairs = shape[1] * labelCount;
  Value matches =
      call(b, {.name = nameFor("multibox_target", type),
               .operands = {nn::reshape(b, convert(b, op.getAnchors(), type), {shape[1], 4}),
                            convert(b, op.getLabels(), type), backgroundOdds},
               .results = {numbers, nn::tensorType({shape[0], labelCount}, b.getI64Type()),
                           backgroundOdds.getType(), numbers,
                           rankingSpace(shape[0], pairs, pairs, type)},
               .numbers = {op.getThreshold(), op.getMiningRatio(), op.getMiningThreshold()},
               .items = shape[0],
               .cycles = 20 * shape[0] * pairs})[0];

  auto offsets = [&](Element &e, Indices at, const Expr &half, const Expr &axis) {
    Scalar match = e.read(matches, at);
    Interval anchor = Interval::read(e, op.getAnchors(), {0, at[1]}, axis);
    Interval label = Interval::read(e, op.getLabels(), {at[0], Expr::operand(0)}, axis,
                                    /*isCenter=*/false, /*firstColumn=*/1, max(match, 0));
    Scalar variance = e.choose(2 * half + axis, 4,
                               [&](size_t k) { return e.constant(op.getVariances()[k], type); });
    return select(match >= 0, offsetBetween(e, half, anchor, label) / variance, 0);
  };
  Value mask = compute(b, join(shape, Expr(4)), element, [&](Element &e, Indices at) {
    return e.read(matches, at.drop_back()) >= 0;
  });
  Value classes = compute(b, op.getClasses().getType(), [&](Element &e, Indices at) {
    Scalar match = e.read(matches, at);
    Scalar kind = e.read(op.getLabels(), {at[0], Expr::operand(0), 0}, max(match, 0));
    return select(match == -1, 0, select(match < 0, op.getIgnoreLabel(), kind + 1));
  });
  return {restore(b, computeBoxes(b, shape, element, offsets), op.getOffsets().getType()),
          restore(b, mask, op.getMask().getType()), classes};
}

Values lower(Builder &b, mx::ProposalOp op) {
  Type f32 = b.getF32Type();
  Value images = convert(b, op.getImages(), f32);
  Value sizes = anchorSizes(b, op);
  Shape map = shapeOf(op.getScores());
  Expr perPixel = shapeOf(sizes)[0];
  Shape anchors{map[0], map[2], map[3], perPixel};
  auto stride = double(op.getStride());

  // Coordinates number pixels, so a box is one longer than the distance between its corners.
  Value boxes = computeBoxes(
      b, anchors, f32, [&](Element &e, Indices at, const Expr &half, const Expr &axis) {
        auto offset = [&](const Expr &which) {
          return e.read(op.getOffsets(), {at[0], 4 * at[3] + 2 * which + axis, at[1], at[2]})
              .to(f32);
        };
        Scalar length = e.read(sizes, {at[3], axis});
        Scalar cell = e.choose(1 - axis, 2, [&](size_t k) { return e.number(at[1 + k], f32); });
        Scalar center = cell * stride + (stride - 1) / 2;
        Scalar corner = op.getCornerOffsets() ? endOf(e, half, center, length - 1) + offset(half)
                                              : endOf(e, half, center + offset(0) * length,
                                                      exp(offset(1)) * length - 1);
        return max(min(corner, e.read(images, {at[0], 1 - axis}) - 1), 0);
      });
  Value scores = compute(b, anchors, f32, [&](Element &e, Indices at) {
    auto isInside = [&](int64_t axis) {
      Scalar cells = (e.read(images, {at[0], axis}) / stride).to(b.getI32Type());
      return e.number(at[1 + axis], b.getI32Type()) < cells;
    };
    Scalar score = e.read(op.getScores(), {at[0], perPixel + at[3], at[1], at[2]});
    return select(isInside(0) & isInside(1), score, -1);
  });

  Expr count = map[2] * map[3] * perPixel;
  Expr topk = atMost(count, op.getTopk());
  ResultRange results = call(b, {.name = "proposal",
                                 .operands = {nn::reshape(b, scores, {map[0], count}),
                                              nn::reshape(b, boxes, {map[0], count, 4}), images},
                                 .results = {nn::tensorType({map[0], op.getCount(), 5}, f32),
                                             nn::tensorType({map[0], op.getCount()}, f32),
                                             rankingSpace(map[0], count, topk, f32),
                                             suppressionSpace(map[0], op.getCount(), f32)},
                                 .numbers = {op.getThreshold(), topk, op.getMinSize()},
                                 .items = map[0],
                                 .cycles = map[0] * (8 * count + 100 * topk)});
  return {restore(b, results[0], op.getRois().getType()),
          restore(b, results[1], op.getRoiScores().getType())};
}

} // namespace remx::legalize
