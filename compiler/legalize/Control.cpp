// Lowers loops, branches and user-defined operators. A region's ops move into a function as they
// are, and are lowered when the pass comes to that function.
#include "compiler/legalize/Loops.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// Moves the ops of `region` to the builder, and returns what it yielded.
Values moveOut(Builder &b, Region &region, ValueRange arguments) {
  Block &block = region.front();
  // A slice of a vector has one axis for MXNet, and none for `nn.loop`.
  for (auto [own, given] : llvm::zip(block.getArguments(), arguments))
    own.replaceAllUsesWith(nn::reshape(b, given, shapeOf(own)));
  b.getBlock()->getOperations().splice(b.getInsertionPoint(), block.getOperations(), block.begin(),
                                       block.getTerminator()->getIterator());
  Values yielded = block.getTerminator()->getOperands();
  block.getTerminator()->dropAllReferences();
  return yielded;
}

/// An i64 that is 1 if the one element of `condition` is not zero, and otherwise 0.
Value toFlag(Builder &b, Value condition) {
  return compute(b, {1}, b.getI64Type(), [&](Element &e, Indices) {
    return select(e.read(condition, Shape(shapeOf(condition).size())) != 0, e.index(1), 0);
  });
}

} // namespace

Values lower(Builder &b, mx::ForeachOp op) {
  return loop(b, shapeOf(op.getSequences().front())[0], op.getSequences(), op.getStates(),
              [&](Builder &b, ValueRange given) { return moveOut(b, op.getStep(), given); });
}

Values lower(Builder &b, mx::WhileOp op) {
  // One more state counts the rounds, so that the rows which they did not write can be cleared.
  size_t stacked = op.getNumResults() - op.getStates().size();
  Values states = op.getStates();
  if (stacked > 0)
    states.push_back(
        compute(b, {1}, b.getI64Type(), [](Element &e, Indices) { return e.index(0); }));
  auto step = [&](Builder &b, ValueRange given) {
    Values next = moveOut(b, op.getStep(), given);
    if (stacked > 0)
      next.push_back(compute(b, given.back().getType(),
                             [&](Element &e, Indices at) { return e.read(given.back(), at) + 1; }));
    return next;
  };
  Values results = loop(b, op.getLimit(), {}, states, step, [&](Builder &b, ValueRange given) {
    return Values{toFlag(b, moveOut(b, op.getCondition(), given).front())};
  });
  Value rounds = stacked > 0 ? results.pop_back_val() : Value();
  for (Value &rows : MutableArrayRef(results).take_front(stacked))
    rows = compute(b, rows.getType(), [&](Element &e, Indices at) {
      Scalar isWritten = e.index(at[0]) < e.read(rounds, Expr(0));
      return select(isWritten, e.read(rows, at), 0);
    });
  return results;
}

Values lower(Builder &b, mx::CondOp op) {
  return branch(
      b, toFlag(b, op.getCondition()),
      [&](Builder &b, ValueRange) { return moveOut(b, op.getWhenTrue(), {}); },
      [&](Builder &b, ValueRange) { return moveOut(b, op.getWhenFalse(), {}); });
}

Values lower(Builder &, mx::YieldOp) { llvm_unreachable("a yield goes with its parent"); }

Values lower(Builder &b, mx::CustomOp op) {
  return b
      .create<nn::CustomOp>(op.getResultTypes(), op.getOpType(), op.getInputs(), op.getKeys(),
                            op.getValues())
      .getResults();
}

} // namespace remx::legalize
