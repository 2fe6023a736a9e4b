// Shape rules for attention within a sliding window.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// The shape of `tensor`, if it has four axes. There must be a dilation for each of its heads.
std::optional<Shape> checkHeads(Inference &in, Value tensor, Value dilations) {
  if (!in.checkRank(tensor, 4))
    return std::nullopt;
  in.checkFloat(tensor);
  in.expectRole(dilations, {in.shape(tensor)[2]}, "list of dilations");
  return in.shape(tensor);
}

Shape withLast(Shape shape, const Expr &extent) {
  shape.back() = extent;
  return shape;
}

} // namespace

void infer(Inference &in, mx::WindowScoreOp op) {
  if (std::optional<Shape> shape = checkHeads(in, op.getQueries(), op.getDilations())) {
    in.expectRole(op.getKeys(), *shape, "key");
    in.define(op, withLast(*shape, op.getWindow()),
              in.commonElement({op.getQueries(), op.getKeys()}));
  }
}

void infer(Inference &in, mx::WindowContextOp op) {
  if (std::optional<Shape> shape = checkHeads(in, op.getValues(), op.getDilations())) {
    Shape scores = withLast(*shape, op.getWindow());
    in.expect(op.getScores(), scores,
              fmt::format("needs scores of shape {}, not {}", nn::str(scores),
                          in.describe(op.getScores())));
    in.define(op, *shape, in.commonElement({op.getScores(), op.getValues()}));
  }
}

void infer(Inference &in, mx::WindowMaskOp op) {
  if (std::optional<Shape> shape = checkHeads(in, op.getScores(), op.getDilations())) {
    in.equate(shape->back(), op.getWindow(),
              fmt::format("needs {} scores for each step, not the shape {}", op.getWindow(),
                          nn::str(*shape)));
    in.expectRole(op.getLengths(), {shape->front()}, "list of lengths");
    in.defineLike(op, op.getScores());
  }
}

} // namespace remx::shapes
