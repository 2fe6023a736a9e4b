// Shape rules for sorting.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::TopOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  if (op.getCount() > 0) {
    in.require(shape[*axis] - op.getCount(),
               fmt::format("cannot take {} elements from axis {} of the shape {}", op.getCount(),
                           *axis, nn::str(shape)));
    shape[*axis] = op.getCount();
  }
  in.define(op.getValues(), shape, in.element(op.getInput()));
  in.define(op.getIndices(), shape, Builder(op).getI64Type());
}

void infer(Inference &in, mx::MarkOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis || !in.checkRank(op.getIndices(), shape.size()))
    return;
  shape[*axis] = in.shape(op.getIndices())[*axis];
  in.expectRole(op.getIndices(), shape, "list of indices");
  in.defineLike(op, op.getInput());
}

} // namespace remx::shapes
