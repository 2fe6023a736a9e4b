// Lowers the operators on padded sequences.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// The length of sequence `sample`, as an i64.
Scalar readLength(Builder &b, Element &e, Value lengths, const Expr &sample) {
  return e.read(lengths, sample).to(b.getI64Type());
}

} // namespace

Value lower(Builder &b, mx::SequenceMaskOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar length = readLength(b, e, op.getLengths(), at[1 - op.getAxis()]);
    Scalar x = e.read(op.getInput(), at);
    return select(e.index(at[op.getAxis()]) < length, x, op.getValue());
  });
}

Value lower(Builder &b, mx::SequenceLastOp op) {
  Expr steps = shapeOf(op.getInput())[op.getAxis()];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar last = clamp(readLength(b, e, op.getLengths(), at[0]), 1, e.index(steps)) - 1;
    return e.read(op.getInput(), insertAt(at, op.getAxis(), Expr::operand(0)), last);
  });
}

Value lower(Builder &b, mx::SequenceReverseOp op) {
  Expr steps = shapeOf(op.getInput())[0];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar length = min(readLength(b, e, op.getLengths(), at[1]), e.index(steps));
    Scalar step = e.index(at[0]);
    Scalar source = select(step < length, length - 1 - step, step);
    return e.read(op.getInput(), replaceAt(at, 0, Expr::operand(0)), source);
  });
}

} // namespace remx::legalize
