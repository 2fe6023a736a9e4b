// Shape rules for sparse matrices.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::CsrOp op) {
  in.define(op, nn::shapeOf(op.getType()), in.element(op.getValues()));
}

void infer(Inference &in, mx::StoredOp op) {
  if (op.getRows())
    in.checkRank(op.getInput(), 1, Inference::anyRank);
  else
    in.checkRank(op.getInput(), 2);
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::RetainOp op) {
  in.checkRank(op.getInput(), 1, Inference::anyRank);
  in.checkRank(op.getIndices(), 1);
  in.defineLike(op, op.getInput());
}

} // namespace remx::shapes
