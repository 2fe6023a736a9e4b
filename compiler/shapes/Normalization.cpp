// Shape rules for normalisations and softmax.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// The first operand and the result have `shape`, and the other operands are vectors of `length`.
void defineNormalized(Inference &in, Operation *op, const Shape &shape, const Expr &length) {
  static constexpr StringLiteral roles[] = {"gamma", "beta", "moving mean", "moving variance"};
  for (auto [operand, role] : llvm::zip(op->getOperands().drop_front(), roles))
    in.expectRole(operand, {length}, role);
  in.checkFloat(op->getOperand(0));
  in.define(op->getResult(0), shape, in.element(op->getOperand(0)));
}

template <typename Op>
void defineNormalizedAlongAxis(Inference &in, Op op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  // Stored statistics fix the extent, which lets them fold into their neighbours.
  if (in.isRanked(op.getBeta()) && !shape[*axis].isConstant()) {
    if (Shape beta = in.shape(op.getBeta()); beta.size() == 1 && beta[0].isConstant()) {
      std::string message =
          fmt::format("needs an extent of {} on axis {}, but its input has shape {}", beta[0].str(),
                      *axis, nn::str(shape));
      shape[*axis] = beta[0];
      in.expect(op.getInput(), shape, message);
    }
  }
  defineNormalized(in, op, shape, shape[*axis]);
}

} // namespace

void infer(Inference &in, mx::BatchNormOp op) { defineNormalizedAlongAxis(in, op); }

void infer(Inference &in, mx::LayerNormOp op) { defineNormalizedAlongAxis(in, op); }

void infer(Inference &in, mx::GroupNormOp op) {
  if (!in.checkRank(op.getInput(), 3, Inference::anyRank))
    return;
  Expr length = in.shape(op.getInput())[1];
  if (std::optional<int64_t> groups = op.getGroups()) {
    in.divide(length, *groups,
              fmt::format("cannot divide the channels of shape {} into {} groups",
                          in.describe(op.getInput()), *groups));
    if (!in.isRanked(op.getGamma()) || in.shape(op.getGamma()) == Shape{*groups})
      length = *groups;
  }
  defineNormalized(in, op, in.shape(op.getInput()), length);
}

void infer(Inference &in, mx::L2NormalizeOp op) {
  in.checkRank(op.getInput(), op.getMode() == mx::L2Mode::Spatial ? 3 : 2, Inference::anyRank);
  in.checkFloat(op.getInput());
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::LrnOp op) {
  in.checkRank(op.getInput(), 2, Inference::anyRank);
  in.checkFloat(op.getInput());
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::SoftmaxOp op) {
  Shape shape = in.shape(op.getInput());
  // Onward from just past the last axis is over no axes, as SoftmaxOutput has it for a vector.
  bool overNothing = op.getOnward() && op.getAxis() == std::ssize(shape);
  if (!overNothing && !in.checkAxis(op.getAxis(), shape.size()))
    return;
  if (op.getLengths()) {
    Shape rows = shape;
    rows.erase(rows.begin() + mx::wrapAxis(op.getAxis(), shape.size()));
    in.expectRole(op.getLengths(), rows.empty() ? Shape{1} : rows, "list of lengths");
  }
  in.checkFloat(op.getInput());
  in.defineLike(op, op.getInput());
}

} // namespace remx::shapes
