// The shape rule for the operators that reduce whole axes.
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
  return op.getKind() == mx::ReduceKind::Mean && !isa<FloatType>(input) ? builder.getF32Type()
                                                                        : input;
}

} // namespace

void infer(Inference &in, mx::ReduceOp op) {
  if (op.getKind() == mx::ReduceKind::Norm2)
    in.checkFloat(op.getInput());
  Shape input = in.shape(op.getInput());
  if (op.getAxes() && !in.checkAxes(*op.getAxes(), input.size()))
    return;
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(input)) {
    if (!op.reduces(axis, input.size()))
      shape.push_back(extent);
    else if (op.getKeepdims())
      shape.emplace_back(1);
  }
  in.define(op, shape.empty() && !op.getNumpy() ? Shape{1} : shape,
            resultElement(op, in.element(op.getInput())));
}

} // namespace remx::shapes
