// Lowers the CTC loss to the forward recursion of Graves et al. (2006), in logarithms. A sequence's
// positions are its labels with a blank before, between and after them.
#include "compiler/legalize/Loops.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// The logarithm of zero. It is finite, so that differences of it are not NaN.
constexpr double impossible = -1e30;

Scalar logOfSum(ArrayRef<Scalar> logarithms) {
  Scalar top = logarithms.front();
  for (Scalar term : logarithms.drop_front())
    top = max(top, term);
  Scalar sum = exp(logarithms.front() - top);
  for (Scalar term : logarithms.drop_front())
    sum = sum + exp(term - top);
  return top + log(sum);
}

class Recursion {
public:
  Recursion(Builder &b, mx::CtcLossOp op)
      : op(op), word(b.getI64Type()), element(workingType(op.getType())),
        input(shapeOf(op.getInput())), labels(shapeOf(op.getLabels())[1]),
        positions{input[1], 2 * labels + 1} {}

  Value build(Builder &b) {
    Value classes = classOfEachPosition(b);
    // Before the first step, all paths are at the first blank.
    Value start = compute(b, positions, element, [&](Element &e, Indices at) {
      return select(e.index(at[1]) == 0, e.constant(0, element), impossible);
    });
    Value times =
        compute(b, {input[0]}, word, [](Element &e, Indices at) { return e.index(at[0]); });
    Value paths =
        loop(b, input[0], {op.getInput(), times}, start, [&](Builder &b, ValueRange given) {
          return Values{advance(b, classes, given[0], given[1], given[2])};
        }).front();
    return compute(b, op.getType(), [&](Element &e, Indices at) {
      Scalar last = 2 * labelCount(e, at[0]);
      auto endingAt = [&](Scalar position) {
        return e.read(paths, {at[0], Expr::operand(0)}, position);
      };
      Scalar total =
          logOfSum({endingAt(last), select(last > 0, endingAt(max(last - 1, 0)), impossible)});
      return select(total < impossible / 2, 0, -total);
    });
  }

private:
  Scalar labelCount(Element &e, const Expr &sample) {
    if (op.getLabelLengths())
      return clamp(e.read(op.getLabelLengths(), sample).to(word), 0, e.index(labels));
    return e.reduce(Combiner::Min, 0, labels, [&](const Expr &k) {
      Scalar label = e.read(op.getLabels(), {sample, k}).to(word);
      return select(label == (op.getBlankLast() ? -1 : 0), e.index(k), e.index(labels));
    });
  }

  Value classOfEachPosition(Builder &b) {
    return compute(b, positions, word, [&](Element &e, Indices at) {
      Scalar lastClass = e.index(input[2] - 1);
      Scalar label =
          e.read(op.getLabels(), {at[0], nn::min(nn::floorDiv(at[1], 2), labels - 1)}).to(word);
      return select(e.index(nn::mod(at[1], 2)) == 1, clamp(label, 0, lastClass),
                    op.getBlankLast() ? lastClass : 0);
    });
  }

  Value advance(Builder &b, Value classes, Value frame, Value time, Value paths) {
    return compute(b, paths.getType(), [&](Element &e, Indices at) {
      Scalar own = e.read(classes, at);
      Scalar never = e.constant(impossible, element);
      Scalar stayed = e.read(paths, at);
      Scalar moved = e.when(at[1] - 1, [&] { return e.read(paths, {at[0], at[1] - 1}); }, never);
      // A blank may be left out only between two different labels.
      auto skip = [&] {
        Shape before{at[0], at[1] - 2};
        Scalar differs = e.read(classes, before) != own;
        return select(differs, e.read(paths, before), never);
      };
      Scalar reached = logOfSum({stayed, moved, e.when(at[1] - 2, skip, never)});
      Scalar next = reached + e.read(frame, {at[0], Expr::operand(0)}, own);
      if (!op.getInputLengths())
        return next;
      Scalar length = e.read(op.getInputLengths(), at[0]).to(word);
      return select(e.read(time, {}) < length, next, stayed);
    });
  }

  mx::CtcLossOp op;
  Type word, element;
  Shape input;
  /// The most that a sequence has.
  Expr labels;
  Shape positions;
};

} // namespace

Value lower(Builder &b, mx::CtcLossOp op) { return Recursion(b, op).build(b); }

} // namespace remx::legalize
