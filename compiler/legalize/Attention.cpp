// Lowers attention within a sliding window.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// The step that position `k` of the window looks at, from the step and for the head in `at`.
template <typename Op>
Scalar stepSeen(Element &e, Op op, Indices at, const Expr &k) {
  Scalar offset = e.index(k - op.getReach());
  return e.index(at[1]) + offset * e.read(op.getDilations(), at[2]).to(offset.type());
}

/// `value` at `step` if the sequences of `tensor` have it, else zero. It is told a step in range.
Scalar ifInside(Element &e, Value tensor, Scalar step, function_ref<Scalar(Scalar)> value) {
  Scalar nearest = clamp(step, 0, e.index(shapeOf(tensor)[1] - 1));
  return select(nearest == step, value(nearest), 0);
}

} // namespace

Value lower(Builder &b, mx::WindowScoreOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return ifInside(e, op.getKeys(), stepSeen(e, op, at, at[3]), [&](Scalar step) {
      return e.reduce(Combiner::Add, 0, shapeOf(op.getKeys())[3], [&](const Expr &feature) {
        Scalar query = e.read(op.getQueries(), replaceAt(at, 3, feature));
        return query * e.read(op.getKeys(), {at[0], Expr::operand(0), at[2], feature}, step);
      });
    });
  });
}

Value lower(Builder &b, mx::WindowContextOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.reduce(Combiner::Add, 0, op.getWindow(), [&](const Expr &k) {
      return ifInside(e, op.getValues(), stepSeen(e, op, at, k), [&](Scalar step) {
        Scalar score = e.read(op.getScores(), replaceAt(at, 3, k));
        return score * e.read(op.getValues(), replaceAt(at, 1, Expr::operand(0)), step);
      });
    });
  });
}

Value lower(Builder &b, mx::WindowMaskOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar seen = stepSeen(e, op, at, at[3]);
    Scalar length = e.read(op.getLengths(), at[0]).to(seen.type());
    Scalar isValid = (seen >= 0) & (max(seen, e.index(at[1])) < length);
    return select(isValid, e.constant(1, b.getF32Type()), 0);
  });
}

} // namespace remx::legalize
