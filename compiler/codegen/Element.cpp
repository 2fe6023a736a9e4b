#include "compiler/codegen/Element.h"

#include "dialects/nn/Bodies.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::codegen {
namespace {

using nn::Combiner;
using Predicate = arith::CmpFPredicate;

/// `a` where `a <predicate> b`, else `b`, and so `b` if either is NaN: one x86 instruction.
Value pick(Emitter &emitter, Predicate predicate, Value a, Value b) {
  return emitter.make<arith::SelectOp>(emitter.make<arith::CmpFOp>(predicate, a, b), a, b);
}

/// The same, but NaN if either is.
Value pickOrNan(Emitter &emitter, Predicate predicate, Value a, Value b) {
  Value isNan = emitter.make<arith::CmpFOp>(Predicate::UNO, a, a);
  return emitter.make<arith::SelectOp>(isNan, a, pick(emitter, predicate, a, b));
}

Value combine(Emitter &emitter, Combiner combiner, Value total, Value next) {
  bool real = isa<FloatType>(getElementTypeOrSelf(total));
  switch (combiner) {
  case Combiner::Add:
    return real ? emitter.make<arith::AddFOp>(total, next)
                : emitter.make<arith::AddIOp>(total, next);
  case Combiner::Mul:
    return real ? emitter.make<arith::MulFOp>(total, next)
                : emitter.make<arith::MulIOp>(total, next);
  case Combiner::Max:
    return real ? pickOrNan(emitter, Predicate::OGT, next, total)
                : emitter.make<arith::MaxSIOp>(total, next);
  case Combiner::Min:
    return real ? pickOrNan(emitter, Predicate::OLT, next, total)
                : emitter.make<arith::MinSIOp>(total, next);
  case Combiner::MaxNumber:
    return real ? pick(emitter, Predicate::OGT, next, total)
                : emitter.make<arith::MaxSIOp>(total, next);
  }
  return {};
}

Value identityOf(Emitter &emitter, Combiner combiner, Type element) {
  if (combiner == Combiner::Add || combiner == Combiner::Mul)
    return emitter.constant(combiner == Combiner::Mul, element);
  bool lowest = combiner != Combiner::Min;
  if (auto real = dyn_cast<FloatType>(element)) {
    APFloat limit = combiner == Combiner::MaxNumber
                        ? APFloat::getLargest(real.getFloatSemantics(), lowest)
                        : APFloat::getInf(real.getFloatSemantics(), lowest);
    return emitter.make<arith::ConstantOp>(FloatAttr::get(element, limit));
  }
  unsigned bits = element.getIntOrFloatBitWidth();
  return emitter.make<arith::ConstantOp>(IntegerAttr::get(
      element, lowest ? APInt::getSignedMinValue(bits) : APInt::getSignedMaxValue(bits)));
}

/// A pool's window is so short that its loops cost more than its arithmetic.
bool isWorthUnrolling(nn::ReduceOp reduce, int64_t steps) {
  int64_t ops = 0;
  int64_t nested = 0;
  reduce.getBody()->walk([&](Operation *op) {
    ops += isa<math::MathDialect>(op->getDialect()) ? 8 : 1;
    nested += isa<nn::ReduceOp>(op);
  });
  return steps <= 3 && ops <= 8 && nested <= 1;
}

/// Combines the lanes of `vector`, half with half.
Value combineLanes(Emitter &emitter, Combiner combiner, Value vector) {
  for (int64_t half = cast<VectorType>(vector.getType()).getNumElements() / 2; half; half /= 2) {
    auto part = [&](int64_t start) {
      return emitter.make<vector::ShuffleOp>(vector, vector,
                                             llvm::to_vector(llvm::seq(start, start + half)));
    };
    Value low = part(0);
    vector = combine(emitter, combiner, low, part(half));
  }
  return emitter.make<vector::ExtractOp>(vector, 0);
}

} // namespace

Formula::Formula(TensorEmitter &kernel, nn::ComputeOp compute, ArrayRef<Expr> indices,
                 Value inRegisters)
    : compute(compute) {
  Shape all(indices);
  for (unsigned count = nn::indexCount(compute); all.size() < count;)
    all.push_back(kernel.declare());
  compute.getBody()->walk([&](Operation *op) {
    Shape own = nn::exprsOf(op);
    for (Expr &expr : own)
      expr = nn::substitute(expr, all);
    if (auto read = dyn_cast<nn::ReadOp>(op))
      own = read.getTensor() == inRegisters ? Shape(indices)
                                            : Shape{kernel.arrayOf(read.getTensor()).offsetOf(own)};
    if (auto reduce = dyn_cast<nn::ReduceOp>(op))
      reduceVariables[op] = all[reduce.getId()];
    exprs[op] = std::move(own);
  });
  findVariables();
}

void Formula::map(llvm::function_ref<Expr(const Expr &)> rewrite) {
  for (auto &entry : exprs)
    for (Expr &expr : entry.second)
      expr = rewrite(expr);
  findVariables();
}

void Formula::findVariables() {
  compute.getBody()->walk([&](Operation *op) {
    Variables used;
    for (const Expr &expr : exprsOf(op))
      expr.walk([&](const nn::Atom &atom) {
        if (atom.kind == nn::Atom::Index)
          used.set(atom.id);
      });
    for (Value operand : op->getOperands())
      if (!isa<TensorType>(operand.getType()))
        used |= variablesOf(operand.getDefiningOp());
    for (Region &region : op->getRegions())
      used |= variablesOf(region.front().getTerminator());
    if (auto reduce = dyn_cast<nn::ReduceOp>(op))
      used.reset(idOf(variableOf(reduce)));
    variables[op] = used;
  });
}

bool fitsLanes(const Formula &formula, nn::ReduceOp reduce) {
  unsigned id = idOf(formula.variableOf(reduce));
  WalkResult obstacle = reduce.getBody()->walk([&](Operation *op) {
    if (!isa<nn::ReadOp>(op))
      return isa<nn::ReduceOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
    std::optional<Expr> stride = formula.exprsOf(op)[0].strideOf(id);
    return stride ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !obstacle.wasInterrupted() && formula.exprsOf(reduce)[0] == 0;
}

int64_t widthAcrossLanes(const TensorEmitter &kernel, const Formula &formula, nn::ReduceOp reduce) {
  int64_t length = kernel.typical(formula.exprsOf(reduce)[1]);
  if (!fitsLanes(formula, reduce) || length < 8 || kernel.vectorLanes == 1)
    return 1;
  // Several registers' worth hides the latency of each step.
  return length >= 16 * kernel.vectorLanes ? 4 * kernel.vectorLanes : kernel.vectorLanes;
}

void Element::provide(Value tensor, Value value) {
  for (Operation *read : tensor.getUsers())
    values[read->getResult(0)] = value;
}

bool Element::varies(Operation *op, const Lanes &lanes) const {
  std::optional<unsigned> index = lanes.index();
  return index && formula->variablesOf(op).test(*index);
}

void Element::hoist(const Lanes &lanes) {
  nn::ComputeOp compute = formula->compute;
  for (Operation &op : compute.getBody()->without_terminator()) {
    bool ready = !values.contains(op.getResult(0));
    for (unsigned id : formula->variablesOf(&op))
      ready &= kernel->isBound(id);
    if (ready)
      values.insert({op.getResult(0), emit(&op, lanes)});
  }
}

Value Element::finish(const Lanes &lanes) {
  nn::ComputeOp compute = formula->compute;
  return emitBlock(*compute.getBody(), lanes);
}

Value Element::emitBlock(Block &block, const Lanes &lanes) {
  for (Operation &op : block.without_terminator())
    if (!values.contains(op.getResult(0)))
      values.insert({op.getResult(0), emit(&op, lanes)});
  return values.at(block.getTerminator()->getOperand(0));
}

Value Element::emit(Operation *op, const Lanes &outer) {
  Lanes lanes = varies(op, outer) ? outer : Lanes(*kernel);
  if (auto read = dyn_cast<nn::ReadOp>(op))
    return lanes.load(
        kernel->arrayOf(read.getTensor()), formula->exprsOf(op)[0],
        llvm::map_to_vector(read.getGathered(), [&](Value x) { return values.at(x); }));
  if (isa<nn::IndexOp>(op))
    return lanes.eval(formula->exprsOf(op)[0]);
  if (auto when = dyn_cast<nn::WhenOp>(op))
    return emitWhen(when, lanes);
  if (auto reduce = dyn_cast<nn::ReduceOp>(op)) {
    if (formula->team.reductions.contains(reduce))
      return emitReduceInTeam(reduce);
    int64_t width = lanes.index() ? 1 : widthAcrossLanes(*kernel, *formula, reduce);
    return width > 1 ? emitReduceAcrossLanes(reduce, width) : emitReduceInLanes(reduce, lanes);
  }
  return emitArithmetic(op, lanes);
}

Value Element::emitArithmetic(Operation *op, const Lanes &lanes) {
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value x) { return lanes.spread(values.at(x)); });
  // MXNet does not order signed zeros, so these are much shorter than LLVM's own expansions.
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op)) {
    Predicate predicate = isa<arith::MaximumFOp>(op) ? Predicate::OGT : Predicate::OLT;
    return matchPattern(op->getOperand(1), m_Constant())
               ? pick(*kernel, predicate, operands[1], operands[0])
               : pickOrNan(*kernel, predicate, operands[0], operands[1]);
  }
  Operation *copy = kernel->builder.insert(op->clone());
  copy->setOperands(operands);
  copy->setLoc(kernel->builder.getLoc());
  copy->getResult(0).setType(lanes.typeOf(op->getResult(0).getType()));
  return copy->getResult(0);
}

Value Element::emitWhen(nn::WhenOp when, const Lanes &lanes) {
  // Conditions that differ between lanes become a mask, and the others a branch.
  Shape uniform;
  Value inside;
  for (const Expr &condition : formula->exprsOf(when)) {
    if (!lanes.varies(condition)) {
      uniform.push_back(condition);
      continue;
    }
    Value margin = lanes.eval(condition);
    Value holds = kernel->make<arith::CmpIOp>(arith::CmpIPredicate::sge, margin,
                                              kernel->constant(0, margin.getType()));
    inside = inside ? kernel->make<arith::AndIOp>(inside, holds) : holds;
  }
  Lanes narrowed = lanes.where(inside);
  Value taken = kernel->test(uniform);
  // A read that is the same in all lanes takes no mask, so it must be skipped if none is on.
  bool unmaskedRead = false;
  when.walk([&](nn::ReadOp read) { unmaskedRead |= !varies(read, lanes); });
  if (inside && unmaskedRead) {
    Value any = kernel->make<vector::ReductionOp>(vector::CombiningKind::OR, narrowed.mask());
    taken = taken ? kernel->make<arith::AndIOp>(taken, any) : any;
  }

  Value otherwise = lanes.spread(values.at(when.getOtherwise()));
  auto evaluate = [&]() -> Values {
    Value value = lanes.spread(Element(*this).emitBlock(*when.getBody(), narrowed));
    return {inside ? kernel->make<arith::SelectOp>(inside, value, otherwise) : value};
  };
  return kernel->choose(taken, otherwise.getType(), evaluate, [&] { return Values{otherwise}; })[0];
}

Value Element::emitReduceInLanes(nn::ReduceOp reduce, const Lanes &lanes) {
  Combiner combiner = reduce.getCombiner();
  const Expr &variable = formula->variableOf(reduce);
  Shape range = formula->exprsOf(reduce);
  Value identity = lanes.spread(identityOf(*kernel, combiner, reduce.getType()));

  std::optional<int64_t> most = nn::upperBound(range[1]);
  bool isShort = most && isWorthUnrolling(reduce, *most);

  // Where the lanes have different ranges, the loop covers them all and each sits out the rest.
  Value begins;
  Value ends;
  if (lanes.varies(range[0]) || lanes.varies(range[1])) {
    begins = lanes.spread(lanes.eval(range[0]));
    ends = lanes.spread(lanes.eval(range[1]));
    if (lanes.mask())
      ends = kernel->make<arith::SelectOp>(lanes.mask(), ends, kernel->constant(0, ends.getType()));
    // A read that is the same in all lanes takes no mask, so it needs a step that some lane takes.
    reduce.walk([&](nn::ReadOp read) { isShort &= varies(read, lanes); });
    range = isShort ? Shape{0, most.value_or(0)}
                    : Shape{kernel->let(combineLanes(*kernel, Combiner::Min, begins)),
                            kernel->let(combineLanes(*kernel, Combiner::Max, ends))};
  }
  auto step = [&](const Values &total) {
    Value inside;
    if (begins) {
      Value position = lanes.spread(kernel->eval(variable));
      Value started = kernel->make<arith::CmpIOp>(arith::CmpIPredicate::sge, position, begins);
      inside = kernel->make<arith::AndIOp>(
          started, kernel->make<arith::CmpIOp>(arith::CmpIPredicate::slt, position, ends));
    }
    Value next = lanes.spread(Element(*this).emitBlock(*reduce.getBody(), lanes.where(inside)));
    if (inside)
      next = kernel->make<arith::SelectOp>(inside, next, identity);
    return Values{combine(*kernel, combiner, total[0], next)};
  };
  auto loop = [&] { return kernel->loop(variable, range[0], range[1], 1, {identity}, step); };
  if (!most || !isShort)
    return loop()[0];
  auto unrolled = [&] {
    Values total{identity};
    for (int64_t k = 0; k < *most; ++k)
      kernel->with(variable, k, [&] { total = step(total); });
    return total;
  };
  return kernel->choose(kernel->test({-range[0], range[1] - *most}), identity.getType(), unrolled,
                        loop)[0];
}

Value Element::emitReduceAcrossLanes(nn::ReduceOp reduce, int64_t width) {
  Combiner combiner = reduce.getCombiner();
  const Expr &variable = formula->variableOf(reduce);
  const Expr &length = formula->exprsOf(reduce)[1];
  Value identity =
      Lanes(*kernel, variable, width).spread(identityOf(*kernel, combiner, reduce.getType()));
  auto step = [&](const Lanes &lanes, const Values &total) {
    Value next = lanes.spread(Element(*this).emitBlock(*reduce.getBody(), lanes));
    if (lanes.mask())
      next = kernel->make<arith::SelectOp>(lanes.mask(), next, identity);
    return Values{combine(*kernel, combiner, total[0], next)};
  };
  Expr count = nn::max(length, 0);
  Values totals = forEachVector(*kernel, variable, count, width, 0, nn::ceilDiv(count, width),
                                {identity}, step);
  return combineLanes(*kernel, combiner, totals[0]);
}

Value Element::emitReduceInTeam(nn::ReduceOp reduce) {
  const Team &team = formula->team;
  const Shape &range = formula->exprsOf(reduce);
  auto join = [&](Value a, Value b) { return combine(*kernel, reduce.getCombiner(), a, b); };
  const Expr &variable = formula->variableOf(reduce);
  int64_t width = team.reductions.at(reduce);
  Lanes lanes = width > 1 ? Lanes(*kernel, variable, width) : Lanes(*kernel);
  auto step = [&](const Values &total) {
    return Values{join(total[0], lanes.spread(Element(*this).emitBlock(*reduce.getBody(), lanes)))};
  };
  Value identity = lanes.spread(identityOf(*kernel, reduce.getCombiner(), reduce.getType()));
  Value own = kernel->loop(variable, range[0] + team.member * width, range[1], team.size * width,
                           {identity}, step)[0];
  return team.gather(width > 1 ? combineLanes(*kernel, reduce.getCombiner(), own) : own, join);
}

} // namespace remx::codegen
