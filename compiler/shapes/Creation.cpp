// Shape rules for the operators that read no elements.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::WeightOp op) { in.defineOpen(op, op.getShape(), op.getDtype()); }

void infer(Inference &in, mx::FillOp op) { in.defineOpen(op, op.getShape(), op.getDtype()); }

void infer(Inference &in, mx::FillLikeOp op) { in.defineLike(op, op.getInput()); }

void infer(Inference &in, mx::ArangeOp op) {
  int64_t length = op.getLength();
  in.defineOpen(op, ArrayRef(length), op.getDtype());
}

void infer(Inference &in, mx::ArangeLikeOp op) {
  Shape shape = in.shape(op.getInput());
  if (std::optional<int64_t> given = op.getAxis())
    if (std::optional<size_t> axis = in.checkAxis(*given, shape.size()))
      shape = Shape{shape[*axis]};
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::ShapeArrayOp op) {
  in.define(op, {std::ssize(in.shape(op.getInput()))}, Builder(op).getI64Type());
}

void infer(Inference &in, mx::MeasureOp op) {
  constexpr int64_t typicalExtent = 64;
  constexpr int64_t mostAxes = 32;
  if (!in.checkRank(op.getExtents(), 1))
    return;
  int64_t rank = in.shape(op.getExtents())[0].asConstant().value_or(mostAxes + 1);
  if (rank > mostAxes)
    return in.fail(fmt::format("needs a fixed number of extents, up to {}, not {}", mostAxes,
                               in.shape(op.getExtents())[0].str()));
  Shape shape;
  while (std::ssize(shape) < rank)
    shape.push_back(in.dataDependentExtent(typicalExtent));
  in.define(op, shape, Builder(op).getI64Type());
}

} // namespace remx::shapes
