// Shape rules for the operators on boxes and anchors.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// The one floating-point type that the operands have.
Type floatType(Inference &in, Operation *op) {
  in.checkFloat(op->getOperand(0));
  return in.commonElement(op->getOperands());
}

/// Returns the axes before the last, which holds the four numbers of a box.
std::optional<Shape> checkBoxes(Inference &in, Value boxes, size_t leastRank, size_t mostRank) {
  if (!in.checkRank(boxes, leastRank, mostRank))
    return std::nullopt;
  Shape shape = in.shape(boxes);
  shape.back() = 4;
  in.expect(boxes, shape,
            fmt::format("needs boxes of 4 numbers, not the shape {}", in.describe(boxes)));
  shape.pop_back();
  return shape;
}

} // namespace

void infer(Inference &in, mx::BoxNmsOp op) {
  if (!in.checkRank(op.getInput(), 2, Inference::anyRank))
    return;
  Shape shape = in.shape(op.getInput());
  int64_t last = std::max({op.getBoxColumn() + 3, op.getScoreColumn(), op.getClassColumn()});
  in.require(shape.back() - last - 1,
             fmt::format("reads column {}, but its input has shape {}", last, nn::str(shape)));
  in.define(op, shape, floatType(in, op));
}

void infer(Inference &in, mx::BoxIouOp op) {
  std::optional<Shape> lhs = checkBoxes(in, op.getLhs(), 2, Inference::anyRank);
  std::optional<Shape> rhs = checkBoxes(in, op.getRhs(), 2, Inference::anyRank);
  if (!lhs || !rhs)
    return;
  lhs->append(*rhs);
  in.define(op, *lhs, floatType(in, op));
}

void infer(Inference &in, mx::BoxDecodeOp op) {
  std::optional<Shape> offsets = checkBoxes(in, op.getOffsets(), 3, 3);
  if (!offsets)
    return;
  in.expectRole(op.getAnchors(), {1, offsets->back(), 4}, "list of anchors");
  offsets->emplace_back(4);
  in.define(op, *offsets, floatType(in, op));
}

void infer(Inference &in, mx::BoxEncodeOp op) {
  std::optional<Shape> references = checkBoxes(in, op.getReferences(), 3, 3);
  if (!references || !in.checkRank(op.getSamples(), 2))
    return;
  Shape shape = in.shape(op.getSamples());
  in.expectRole(op.getMatches(), shape, "list of matches");
  shape.emplace_back(4);
  in.expectRole(op.getAnchors(), shape, "list of anchors");
  in.expectRole(op.getReferences(), {shape[0], references->back(), 4}, "list of references");
  in.require(references->back() - 1, "needs a box to refer to");
  in.expectRole(op.getMeans(), {4}, "list of means");
  in.expectRole(op.getDeviations(), {4}, "list of deviations");
  for (Value result : op.getResults())
    in.define(result, shape, floatType(in, op));
}

void infer(Inference &in, mx::MatchingOp op) {
  if (!in.checkRank(op.getScores(), 2, Inference::anyRank))
    return;
  Shape shape = in.shape(op.getScores());
  Expr columns = shape.pop_back_val();
  in.define(op.getColumnOfRow(), shape, floatType(in, op));
  shape.back() = columns;
  in.define(op.getRowOfColumn(), shape, floatType(in, op));
}

void infer(Inference &in, mx::MultiBoxPriorOp op) {
  if (!in.checkRank(op.getInput(), 4, Inference::anyRank))
    return;
  Shape map = in.shape(op.getInput());
  int64_t perPixel = std::ssize(op.getSizes()) + std::ssize(op.getRatios()) - 1;
  in.define(op, {1, map[2] * map[3] * perPixel, 4}, floatType(in, op));
}

void infer(Inference &in, mx::MultiBoxDetectionOp op) {
  if (!in.checkRank(op.getScores(), 3))
    return;
  Shape scores = in.shape(op.getScores());
  in.expectRole(op.getBoxes(), {scores[0], scores[2], 4}, "list of boxes");
  in.define(op, {scores[0], scores[2], 6}, floatType(in, op));
}

void infer(Inference &in, mx::MultiBoxTargetOp op) {
  std::optional<Shape> anchors = checkBoxes(in, op.getAnchors(), 3, 3);
  if (!anchors || !in.checkRank(op.getLabels(), 3) || !in.checkRank(op.getProbabilities(), 3))
    return;
  Shape labels = in.shape(op.getLabels());
  Expr count = anchors->back();
  Expr classes = in.shape(op.getProbabilities())[1];
  in.equate(anchors->front(), 1, "needs one list of anchors for the whole batch");
  std::string message =
      fmt::format("needs labels of a class and a box, not the shape {}", nn::str(labels));
  for (const Expr &condition : {labels[1] - 1, labels[2] - 5})
    in.require(condition, message);
  in.require(classes - 1, "needs a background class");
  in.expectRole(op.getProbabilities(), {labels[0], classes, count}, "prediction");
  for (Value result : op.getResults())
    in.define(result, {labels[0], count * (result == op.getClasses() ? 1 : 4)}, floatType(in, op));
}

void infer(Inference &in, mx::ProposalOp op) {
  if (!in.checkRank(op.getScores(), 4))
    return;
  Shape shape = in.shape(op.getScores());
  int64_t anchors = std::ssize(op.getScales()) * std::ssize(op.getRatios());
  in.equate(shape[1], 2 * anchors,
            fmt::format("needs two scores for each of {} anchors, not the shape {}", anchors,
                        nn::str(shape)));
  in.require(shape[2] * shape[3] - 1, "cannot propose regions of an empty image");
  in.expectRole(op.getOffsets(), {shape[0], 4 * anchors, shape[2], shape[3]}, "bbox_pred");
  in.expectRole(op.getImages(), {shape[0], 3}, "im_info");
  in.define(op.getRois(), {shape[0] * op.getCount(), 5}, floatType(in, op));
  in.define(op.getRoiScores(), {shape[0] * op.getCount(), 1}, floatType(in, op));
}

} // namespace remx::shapes
