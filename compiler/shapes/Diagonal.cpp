// The shape rule for the operators that read, build or mask the diagonals of matrices.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::DiagonalOp op) {
  using enum mx::DiagonalKind;
  bool takesVector = op.getKind() != Extract && !op.getValues();
  if (!in.checkRank(op.getInput(), takesVector ? 1 : 2, Inference::anyRank))
    return;
  Shape shape = in.shape(op.getInput());
  int64_t offset = op.getOffset();
  if (op.getValues()) {
    if (in.checkRank(op.getValues(), 1))
      in.require(in.shape(op.getValues())[0] - 1, "needs at least one value");
    if (shape.size() > 2)
      in.expect(op.getInput(), Shape(shape.size(), shape[0]),
                fmt::format("needs equal extents, not {}", nn::str(shape)));
  } else if (shape.size() == 1) {
    shape = Shape(2, shape[0] + (op.getKind() == ExtractOrBuild ? std::abs(offset) : 0));
  } else if (in.checkAxes({op.getFirst(), op.getSecond()}, shape.size()) && op.getKind() < Lower) {
    Expr rows = shape[mx::wrapAxis(op.getFirst(), shape.size())] + std::min<int64_t>(offset, 0);
    Expr columns = shape[mx::wrapAxis(op.getSecond(), shape.size())] - std::max<int64_t>(offset, 0);
    shape = mx::ReducedAxes(shape, {{op.getFirst(), op.getSecond()}}, /*keepdims=*/false).rest();
    shape.push_back(in.countAsExtent(nn::min(rows, columns)));
  }
  in.define(op, shape, in.element(op.getInput()));
}

} // namespace remx::shapes
