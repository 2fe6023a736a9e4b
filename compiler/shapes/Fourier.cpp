// Shape rules for transforms along the last axis.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::FourierOp op) {
  if (!in.checkRank(op.getInput(), 1, Inference::anyRank))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  in.require(shape.back() - 1, "the last axis must not be empty");
  // The library counts in 32 bits.
  in.require((1 << 30) - shape.back(), "the last axis is too long to transform");
  shape.back() = op.getInverse() ? in.divide(shape.back(), 2,
                                             "the last axis must hold real and imaginary parts")
                                 : 2 * shape.back();
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::CountSketchOp op) {
  if (!in.checkRank(op.getInput(), 1, Inference::anyRank))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  in.expectRole(op.getHashes(), {1, shape.back()}, "table of hashes");
  in.expectRole(op.getSigns(), {1, shape.back()}, "table of signs");
  shape.back() = op.getSize();
  in.define(op, shape, in.element(op.getInput()));
}

} // namespace remx::shapes
