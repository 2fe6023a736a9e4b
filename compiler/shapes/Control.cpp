// Shape rules for loops and branches. A shape is the same in every round and on either branch.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// Guards that `value`, which the current op yields, has the shape and type of `model`.
void expectLike(Inference &in, Value value, Value model, StringRef what) {
  in.commonElement({model, value});
  in.expect(value, in.shape(model),
            fmt::format("{} must keep one shape, not {} and {}", what.str(), in.describe(model),
                        in.describe(value)));
}

void expectFlag(Inference &in, Value condition) {
  in.equate(
      nn::product(in.shape(condition)), 1,
      fmt::format("its condition must have one element, not the shape {}", in.describe(condition)));
}

void defineStates(Inference &in, Region &region, ValueRange states) {
  for (auto [argument, state] : llvm::zip(region.getArguments().take_back(states.size()), states))
    in.defineLike(argument, state);
}

void inferLoop(Inference &in, Region &step, const Expr &rounds, ValueRange states) {
  ValueRange results = step.getParentOp()->getResults();
  ValueRange yielded = step.front().getTerminator()->getOperands();
  size_t stacked = results.size() - states.size();
  defineStates(in, step, states);
  bool isSound = in.enter(step, yielded.take_front(stacked), [&] {
    for (auto [next, state] : llvm::zip(yielded.drop_front(stacked), states))
      expectLike(in, next, state, "a state");
  });
  if (!isSound)
    return;
  for (auto [result, output] : llvm::zip(results.take_front(stacked), yielded)) {
    Shape shape = in.shape(output);
    shape.insert(shape.begin(), rounds);
    in.define(result, shape, in.element(output));
  }
  for (auto [result, state] : llvm::zip(results.drop_front(stacked), states))
    in.defineLike(result, state);
}

} // namespace

bool Inference::enter(Region &region, ValueRange leaving, function_ref<void()> checkYield) {
  if (currentHasFailed)
    return false;
  Operation *parent = current;
  // The region may never run, so what follows it cannot rely on its guards.
  Facts outerFacts = facts;
  unsigned outerFailures = failures;
  size_t outerSymbols = dataDependentSymbols.size();
  inferBlock(*this, region.front());

  bool reachedYield = false;
  apply(region.front().getTerminator(), [&] {
    reachedYield = true;
    checkYield();
    for (Value tensor : leaving)
      for (const Expr &extent : shape(tensor))
        extent.walk([&](const nn::Atom &atom) {
          if (llvm::is_contained(ArrayRef(dataDependentSymbols).drop_front(outerSymbols),
                                 atom.name))
            fail("the shape of an output must not depend on data that its subgraph selects");
        });
  });
  facts = std::move(outerFacts);
  current = parent;
  location = parent->getLoc();
  currentHasFailed = !reachedYield || failures != outerFailures;
  return !currentHasFailed;
}

void infer(Inference &in, mx::ForeachOp op) {
  if (!llvm::all_of(op.getSequences(),
                    [&](Value x) { return in.checkRank(x, 1, Inference::anyRank); }))
    return;
  Value first = op.getSequences().front();
  Expr rounds = in.shape(first)[0];
  for (auto [sequence, argument] : llvm::zip(op.getSequences(), op.getStep().getArguments())) {
    Shape shape = in.shape(sequence);
    in.equate(shape[0], rounds,
              fmt::format("needs sequences of one length, not of the shapes {} and {}",
                          in.describe(first), nn::str(shape)));
    shape.erase(shape.begin());
    in.define(argument, shape.empty() ? Shape{1} : shape, in.element(sequence));
  }
  inferLoop(in, op.getStep(), rounds, op.getStates());
}

void infer(Inference &in, mx::WhileOp op) {
  defineStates(in, op.getCondition(), op.getStates());
  Value condition = op.getCondition().front().getTerminator()->getOperand(0);
  if (in.enter(op.getCondition(), {}, [&] { expectFlag(in, condition); }))
    inferLoop(in, op.getStep(), op.getLimit(), op.getStates());
}

void infer(Inference &in, mx::CondOp op) {
  expectFlag(in, op.getCondition());
  ValueRange ifTrue = op.getWhenTrue().front().getTerminator()->getOperands();
  ValueRange ifFalse = op.getWhenFalse().front().getTerminator()->getOperands();
  auto compare = [&] {
    for (auto [model, value] : llvm::zip(ifTrue, ifFalse))
      expectLike(in, value, model, "an output of the two branches");
  };
  if (in.enter(op.getWhenTrue(), ifTrue, [] {}) && in.enter(op.getWhenFalse(), {}, compare))
    for (auto [result, value] : llvm::zip(op.getResults(), ifTrue))
      in.defineLike(result, value);
}

void infer(Inference &, mx::YieldOp) {}

} // namespace remx::shapes
