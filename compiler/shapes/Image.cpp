// Shape rules for resizing and image preprocessing.
#include "compiler/shapes/Rules.h"

#include <cmath>

using namespace mlir;

namespace remx::shapes {
namespace {

/// `extent * factor` in float32, truncated.
Expr scaleExtent(Inference &in, const Expr &extent, double factor) {
  if (std::optional<int64_t> fixed = extent.asConstant())
    return int64_t(float(factor) * float(*fixed));
  // With so few bits in the factor, the product is exact at any size that MXNet takes.
  constexpr int64_t denominator = 64;
  double numerator = factor * denominator;
  if (numerator != std::trunc(numerator))
    in.fail(fmt::format("a scale of {} needs an input of a fixed size", float(factor)));
  return nn::floorDiv(extent * int64_t(numerator), denominator);
}

Expr resizedExtent(Inference &in, mx::BilinearResizeOp op, size_t axis) {
  Expr extent = in.shape(op.getInput())[2 + axis];
  Expr odd = nn::mod(extent, 2);
  using enum mx::ResizeMode;
  switch (op.getMode()) {
  case Size:
    return int64_t(op.getParameters()[axis]);
  case Scale:
    return scaleExtent(in, extent, op.getParameters()[axis]);
  case OddScale:
    return scaleExtent(in, extent - odd, op.getParameters()[axis]) + odd;
  case Like:
    return in.shape(op.getLike())[2 + axis];
  case ToEvenDown:
    return extent - odd;
  case ToEvenUp:
    return extent + odd;
  case ToOddDown:
    return extent - 1 + odd;
  case ToOddUp:
    return extent + 1 - odd;
  }
  llvm_unreachable("all modes are covered");
}

bool checkImages(Inference &in, ValueRange operands) {
  return llvm::all_of(operands, [&](Value operand) { return in.checkRank(operand, 4); });
}

} // namespace

void infer(Inference &in, mx::UpsampleOp op) {
  if (!checkImages(in, op.getOperands()))
    return;
  Shape input = in.shape(op.getInput());
  Shape like = in.shape(op.getOperands().back());
  Shape result{input[0], input[1], like[2] * op.getScale(), like[3] * op.getScale()};
  std::string message = fmt::format("cannot enlarge the shape {} to {} by a whole factor",
                                    nn::str(input), nn::str(result));
  in.equate(in.divide(result[2], input[2], message), in.divide(result[3], input[3], message),
            message);
  in.define(op, result, in.element(op.getInput()));
}

void infer(Inference &in, mx::BilinearResizeOp op) {
  if (!checkImages(in, op.getOperands()))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  for (size_t axis : {0, 1}) {
    in.require(shape[2 + axis] - 1, "cannot resize an empty image");
    shape[2 + axis] = resizedExtent(in, op, axis);
  }
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::ImageResizeOp op) {
  if (!in.checkRank(op.getInput(), 3, 4))
    return;
  if (!in.element(op.getInput()).isUnsignedInteger(8))
    in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  MutableArrayRef<Expr> sides = MutableArrayRef(shape).take_back(3).drop_back();
  Expr shorter = nn::min(sides[0], sides[1]);
  in.require(shorter - 1, "cannot resize an empty image");
  if (op.getWindow())
    in.expectRole(op.getWindow(), {4}, "window");
  ArrayRef<int64_t> size = op.getSize();
  for (auto [axis, side] : llvm::enumerate(sides))
    side = size.size() == 2 ? size[axis] : nn::floorDiv(side * size[0], shorter);
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::ImageToTensorOp op) {
  if (!in.checkRank(op.getInput(), 3, 4))
    return;
  Shape shape = in.shape(op.getInput());
  std::rotate(shape.end() - 3, shape.end() - 1, shape.end());
  in.define(op, shape, Builder(op).getF32Type());
}

void infer(Inference &in, mx::ImageNormalizeOp op) {
  if (!in.checkRank(op.getInput(), 3, 4))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  for (int64_t count : {std::ssize(op.getMean()), std::ssize(op.getDeviation())})
    if (count != 1)
      shape.end()[-3] = in.equate(shape.end()[-3], count,
                                  fmt::format("needs {} channels, but its input has shape {}",
                                              count, in.describe(op.getInput())));
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::ImageBorderOp op) {
  if (!in.checkRank(op.getInput(), 3))
    return;
  Shape shape = in.shape(op.getInput());
  for (size_t axis : {0, 1}) {
    in.require(shape[axis] - 1, "cannot add a border to an empty image");
    shape[axis] += op.getWidth()[2 * axis] + op.getWidth()[2 * axis + 1];
  }
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::ImageAdjustOp op) {
  if (!in.checkRank(op.getInput(), 3))
    return;
  Shape shape = in.shape(op.getInput());
  shape[2] = in.isTypicallyOne(shape[2]) ? 1 : 3;
  in.expect(op.getInput(), shape,
            fmt::format("needs one or three channels on the last axis, but its input has shape {}",
                        in.describe(op.getInput())));
  in.expectRole(op.getAmount(), {op.getKind() == mx::Adjustment::Lighting ? 3 : 1}, "amount");
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::RandomWindowOp op) {
  in.checkRank(op.getInput(), 3, 4);
  in.define(op, {4}, Builder(op).getI64Type());
}

} // namespace remx::shapes
