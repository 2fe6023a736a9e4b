// Shape rules for the operators that scan, count or order the elements of a tensor.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::CumsumOp op) {
  Shape shape = in.shape(op.getInput());
  in.checkAxis(op.getAxis(), shape.size());
  Type element = in.element(op.getInput());
  in.define(op, shape, element.isInteger(1) ? Builder(op).getI64Type() : element);
}

void infer(Inference &in, mx::TallyOp op) {
  in.checkRank(op.getPositions(), 1);
  in.checkRank(op.getBins(), 1);
  if (op.getWeights())
    in.expectRole(op.getWeights(), in.shape(op.getPositions()), "list of weights");
  in.define(op, in.shape(op.getBins()),
            op.getWeights() ? in.element(op.getWeights()) : Builder(op).getI64Type());
}

void infer(Inference &in, mx::SearchOp op) {
  in.checkRank(op.getSorted(), 1);
  in.commonElement(op.getOperands());
  in.define(op, in.shape(op.getValues()), Builder(op).getI64Type());
}

void infer(Inference &in, mx::PercentileOp op) {
  Shape input = in.shape(op.getInput());
  if (op.getAxes() && !in.checkAxes(*op.getAxes(), input.size()))
    return;
  mx::ReducedAxes axes(input, op.getAxes(), op.getKeepdims());
  in.require(nn::product(axes.box()) - 1, "cannot take a percentile of no elements");
  in.checkRank(op.getPercents(), 0, 1);
  Shape shape = in.shape(op.getPercents());
  shape.append(axes.rest());
  Type element = in.element(op.getInput());
  in.define(op, shape, element.isF64() ? element : Builder(op).getF32Type());
}

void infer(Inference &in, mx::UniqueOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  Type position = Builder(op).getI64Type();
  in.define(op.getInverse(), {shape[*axis]}, position);
  shape[*axis] = in.dataDependentExtent(shape[*axis]);
  in.define(op.getSlices(), shape, in.element(op.getInput()));
  in.define(op.getFirsts(), {shape[*axis]}, position);
  in.define(op.getCounts(), {shape[*axis]}, position);
}

void infer(Inference &in, mx::HawkesOp op) {
  if (!in.checkRank(op.getBackground(), 2) || !in.checkRank(op.getLags(), 2))
    return;
  in.checkFloat(op.getBackground());
  Shape state = in.shape(op.getBackground());
  Shape events{state[0], in.shape(op.getLags())[1]};
  in.require(state[1] - 1, "needs at least one mark");
  in.expectRole(op.getBranching(), {state[1]}, "list of alphas");
  in.expectRole(op.getDecay(), {state[1]}, "list of betas");
  in.expectRole(op.getState(), state, "state");
  in.expectRole(op.getLags(), events, "table of lags");
  in.expectRole(op.getMarks(), events, "table of marks");
  in.expectRole(op.getLengths(), {state[0]}, "valid_length");
  in.expectRole(op.getEnds(), {state[0]}, "max_time");
  in.define(op.getLikelihoods(), {state[0]}, in.element(op.getBackground()));
  in.defineLike(op.getFinalState(), op.getBackground());
}

void infer(Inference &in, mx::CastLikeOp op) {
  in.define(op, in.shape(op.getInput()), in.element(op.getLike()));
}

} // namespace remx::shapes
