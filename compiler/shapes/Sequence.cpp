// Shape rules for recurrent layers and the operators on padded sequences.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// Checks that there is one length for each sequence.
bool checkLengths(Inference &in, Value input, Value lengths, int64_t timeAxis) {
  if (!in.checkRank(input, 2, Inference::anyRank))
    return false;
  in.require(in.shape(input)[timeAxis] - 1, "needs sequences of at least one step");
  in.expectRole(lengths, {in.shape(input)[1 - timeAxis]}, "list of lengths");
  return true;
}

} // namespace

void infer(Inference &in, mx::RnnOp op) {
  if (!in.checkRank(op.getInput(), 3))
    return;
  in.checkFloat(op.getInput());
  Type element = in.element(op.getInput());
  Shape input = in.shape(op.getInput());
  in.require(input[0] - 1, "needs sequences of at least one step");
  int64_t cells = op.getLayers() * op.getDirections();
  auto countParameters = [&](const Expr &features) {
    return op.getWeightsOffset(op.getLayers(), features) + 2 * cells * op.getRows();
  };

  // Where the parameters tell the features, a mismatch is the input's fault.
  if (in.isRanked(op.getParameters())) {
    std::optional<Expr> features =
        nn::exactDiv(nn::product(in.shape(op.getParameters())) - countParameters(0),
                     op.getDirections() * op.getRows());
    if (features && features->asConstant() > 0) {
      std::string message = fmt::format("needs {} features, but its input has shape {}",
                                        features->str(), nn::str(input));
      input[2] = *features;
      in.expect(op.getInput(), input, message);
    }
  }
  in.expectRole(op.getParameters(), {countParameters(input[2])}, "parameter vector");
  if (op.getLengths())
    in.expectRole(op.getLengths(), {input[1]}, "list of lengths");
  Shape state{cells, input[1], op.getEmitted()};
  for (auto [start, final] : llvm::zip(op.getStates(), op.getFinalStates())) {
    in.expectRole(start, state, "state");
    in.define(final, state, element);
    state[2] = op.getHidden();
  }
  in.define(op.getOutput(), {input[0], input[1], op.getDirections() * op.getEmitted()}, element);
}

void infer(Inference &in, mx::CtcLossOp op) {
  if (!in.checkRank(op.getInput(), 3) || !in.checkRank(op.getLabels(), 2))
    return;
  Shape input = in.shape(op.getInput());
  Expr labels = in.shape(op.getLabels())[1];
  in.expectRole(op.getLabels(), {input[1], labels}, "label");
  in.require(nn::min(labels, input[2]) - 1, "needs at least one label and one class");
  in.require(input[0] - labels, "needs at least as many steps as labels");
  for (Value lengths : {op.getInputLengths(), op.getLabelLengths()})
    if (lengths)
      in.expectRole(lengths, {input[1]}, "list of lengths");
  in.define(op, {input[1]}, in.element(op.getInput()));
}

void infer(Inference &in, mx::SequenceMaskOp op) {
  checkLengths(in, op.getInput(), op.getLengths(), op.getAxis());
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::SequenceLastOp op) {
  if (!checkLengths(in, op.getInput(), op.getLengths(), op.getAxis()))
    return;
  Shape shape = in.shape(op.getInput());
  shape.erase(shape.begin() + op.getAxis());
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::SequenceReverseOp op) {
  checkLengths(in, op.getInput(), op.getLengths(), 0);
  in.defineLike(op, op.getInput());
}

} // namespace remx::shapes
