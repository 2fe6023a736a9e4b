// Shape rules for the operators that reduce whole axes.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

Type resultElement(mx::ReduceOp op, Type input) {
  Builder builder(op);
  if (!op.getNumpy())
    return input;
  if (op.givesPositions() || (op.getKind() == mx::ReduceKind::Sum && input.isInteger(1)))
    return builder.getI64Type();
  if (op.getKind() == mx::ReduceKind::All || op.getKind() == mx::ReduceKind::Any)
    return builder.getI1Type();
  bool divides = op.getKind() == mx::ReduceKind::Mean || op.getKind() == mx::ReduceKind::Variance;
  return divides && !isa<FloatType>(input) ? builder.getF32Type() : input;
}

} // namespace

void infer(Inference &in, mx::ReduceOp op) {
  if (op.getKind() == mx::ReduceKind::Norm2)
    in.checkFloat(op.getInput());
  Shape input = in.shape(op.getInput());
  if (op.getAxes() && !in.checkAxes(*op.getAxes(), input.size()))
    return;
  mx::ReducedAxes axes(input, op.getAxes(), op.getKeepdims(), op.getExclude());
  bool picks = op.givesPositions() || op.getKind() == mx::ReduceKind::Max ||
               op.getKind() == mx::ReduceKind::Min;
  if (picks && nn::product(axes.box()) == 0)
    in.fail(fmt::format("cannot pick from an empty axis of the shape {}", nn::str(input)));
  Shape shape = axes.rest();
  in.define(op, shape.empty() && !op.getNumpy() ? Shape{1} : shape,
            resultElement(op, in.element(op.getInput())));
}

void infer(Inference &in, mx::AverageOp op) {
  Shape input = in.shape(op.getInput());
  if (op.getAxes() && !in.checkAxes(*op.getAxes(), input.size()))
    return;
  mx::ReducedAxes axes(input, op.getAxes(), /*keepdims=*/false);
  Shape total;
  if (Value weights = op.getWeights()) {
    bool isVector = op.getAxes() && op.getAxes()->size() == 1 && in.shape(weights).size() == 1;
    in.expectRole(weights, isVector ? axes.box() : input, "list of weights");
    total = isVector ? Shape() : axes.rest();
  }
  Type element = in.commonElement(op.getOperands());
  in.define(op.getMean(), axes.rest(), element);
  in.define(op.getTotal(), total, element);
}

void infer(Inference &in, mx::NormOp op) {
  in.checkFloat(op.getInput());
  Shape input = in.shape(op.getInput());
  SmallVector<int64_t> axes = op.getNormedAxes(input.size());
  if (!in.checkAxes(axes, input.size()))
    return;
  double order = std::abs(op.getOrder());
  bool isDefined = axes.size() == 1
                       ? op.getKind() != mx::NormKind::Nuclear
                       : axes.size() == 2 && (order == 1 || order == 2 || std::isinf(order));
  if (!isDefined)
    in.fail(fmt::format("there is no such norm over {} of the axes", axes.size()));
  if (axes.size() == 2 && op.getKind() != mx::NormKind::Frobenius)
    for (int64_t axis : axes)
      in.require(input[mx::wrapAxis(axis, input.size())] - 1, "the matrices must not be empty");
  in.define(op, mx::ReducedAxes(input, ArrayRef(axes), op.getKeepdims()).rest(),
            in.element(op.getInput()));
}

} // namespace remx::shapes
