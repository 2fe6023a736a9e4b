#include "compiler/codegen/Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::codegen {

Emitter::Emitter(Location location, Block *entry, std::function<Value(StringRef)> loadSymbol)
    : builder(ImplicitLocOpBuilder::atBlockEnd(location, entry)), loadSymbol(std::move(loadSymbol)),
      scopes(1) {}

void Emitter::bind(const Expr &variable, const Binding &binding) {
  bindings[idOf(variable)] = binding;
  scopes[binding.depth].variables.push_back(idOf(variable));
}

double Emitter::magnitudeOf(const Expr &expr) const {
  if (!narrowsIndices)
    return HUGE_VAL;
  auto ofAtom = [&](const nn::Atom &atom) {
    if (atom.isLeaf())
      return atom.kind == nn::Atom::Index ? bindings.at(atom.id).magnitude : HUGE_VAL;
    if (atom.kind != nn::Atom::FloorDiv)
      return std::max(magnitudeOf(atom.lhs), magnitudeOf(atom.rhs));
    return magnitudeOf(atom.lhs) / std::max(double(atom.rhs.asConstant().value_or(1)), 1.0) + 1;
  };
  double sum = 0;
  for (const nn::Term &term : expr.terms()) {
    double product = std::abs(double(term.coefficient));
    for (const nn::AtomRef &atom : term.factors)
      product *= std::max(ofAtom(*atom), 1.0);
    sum += product;
  }
  return sum;
}

void Emitter::limit(const Expr &variable, const Expr &extent) {
  if (std::optional<int64_t> most = extent.asConstant())
    bindings[idOf(variable)].magnitude = std::min(magnitudeOf(variable), double(*most));
}

void Emitter::enter(Block *block, llvm::function_ref<void()> body) {
  std::optional<OpBuilder::InsertionGuard> guard;
  if (block) {
    guard.emplace(builder);
    block->clear();
    builder.setInsertionPointToEnd(block);
  }
  nn::Ranges outerRanges = ranges;
  scopes.push_back({block ? block->getParentOp() : nullptr});
  body();
  for (unsigned id : scopes.back().variables)
    bindings.erase(id);
  scopes.pop_back();
  ranges = std::move(outerRanges);
}

void Emitter::with(const Expr &variable, const Expr &value, llvm::function_ref<void()> body) {
  Value result = eval(value);
  enter(nullptr, [&] {
    bind(variable, {result, scopes.size() - 1, magnitudeOf(value)});
    body();
  });
}

void Emitter::bypassable(llvm::function_ref<void()> body) {
  std::vector<Scope> before = scopes;
  body();
  scopes = std::move(before);
}

Expr Emitter::let(Value value) {
  Expr variable = declare();
  bind(variable, {value, scopes.size() - 1});
  return variable;
}

Expr Emitter::let(const Expr &value) {
  Expr variable = declare();
  bind(variable, {eval(value), depthOf(value), magnitudeOf(value)});
  return variable;
}

size_t Emitter::depthOf(const Expr &expr) const {
  size_t depth = 0;
  expr.walk([&](const nn::Atom &atom) {
    if (atom.kind == nn::Atom::Index)
      depth = std::max(depth, bindings.at(atom.id).depth);
  });
  return depth;
}

Value Emitter::eval(const Expr &expr) {
  size_t depth = depthOf(expr);
  if (auto known = scopes[depth].known.find(expr); known != scopes[depth].known.end())
    return known->second;

  // Set aside the deeper scopes, so that the parts of the expression go here or further out.
  std::vector<Scope> deeper(std::make_move_iterator(scopes.begin() + ptrdiff_t(depth) + 1),
                            std::make_move_iterator(scopes.end()));
  scopes.resize(depth + 1);
  OpBuilder::InsertionGuard guard(builder);
  if (auto inner = llvm::find_if(deeper, [](const Scope &x) { return x.op; });
      inner != deeper.end())
    builder.setInsertionPoint(inner->op);
  Value value = compute(expr, depth);
  scopes[depth].known[expr] = value;
  std::ranges::move(deeper, std::back_inserter(scopes));
  return value;
}

Value Emitter::compute(const Expr &expr, size_t depth) {
  if (std::optional<int64_t> number = expr.asConstant())
    return make<arith::ConstantOp>(builder.getI64IntegerAttr(*number));
  if (const nn::Atom *atom = expr.asAtom()) {
    if (atom->kind == nn::Atom::Symbol)
      return loadSymbol(atom->name);
    if (atom->kind == nn::Atom::Index)
      return bindings.at(atom->id).value;
    return combine(expr, atom->lhs, atom->rhs,
                   [&](Value a, Value b) { return apply(*atom, a, b); });
  }

  // Split into two, so that the part which does not change in this scope is computed outside it.
  ArrayRef<nn::Term> terms = expr.terms();
  if (terms.size() > 1) {
    Expr outer;
    for (const nn::Term &term : terms)
      if (depthOf(Expr(term)) < depth)
        outer += Expr(term);
    if (outer == 0)
      outer = Expr(terms.back());
    return combine(expr, expr - outer, outer,
                   [&](Value a, Value b) { return make<arith::AddIOp>(a, b); });
  }
  nn::Term rest = terms.front();
  auto *deepest =
      llvm::find_if(rest.factors, [&](const nn::AtomRef &x) { return depthOf(Expr(x)) == depth; });
  Expr factor(*deepest);
  rest.factors.erase(deepest);
  return combine(expr, factor, Expr(rest),
                 [&](Value a, Value b) { return make<arith::MulIOp>(a, b); });
}

Value Emitter::combine(const Expr &result, const Expr &a, const Expr &b,
                       llvm::function_ref<Value(Value, Value)> operation) {
  Value lhs = eval(a);
  Value rhs = eval(b);
  if (std::max({magnitudeOf(result), magnitudeOf(a), magnitudeOf(b)}) > INT32_MAX)
    return operation(lhs, rhs);
  auto narrow = [&](Value wide) {
    return builder.createOrFold<arith::TruncIOp>(builder.getI32Type(), wide);
  };
  lhs = narrow(lhs);
  return make<arith::ExtSIOp>(builder.getI64Type(), operation(lhs, narrow(rhs)));
}

Value Emitter::apply(const nn::Atom &atom, Value lhs, Value rhs) {
  if (atom.kind == nn::Atom::Min)
    return make<arith::MinSIOp>(lhs, rhs);
  if (atom.kind == nn::Atom::Max)
    return make<arith::MaxSIOp>(lhs, rhs);
  if (!atom.rhs.isConstant())
    rhs = make<arith::MaxSIOp>(rhs, constant(1, rhs.getType()));
  if (atom.lhs.isNonNegative())
    return make<arith::DivUIOp>(lhs, rhs);
  // For a negative number, floor(a / b) = ~(~a / b).
  Value sign = make<arith::ShRSIOp>(
      lhs, constant(getElementTypeOrSelf(lhs).getIntOrFloatBitWidth() - 1, lhs.getType()));
  return make<arith::XOrIOp>(make<arith::DivUIOp>(make<arith::XOrIOp>(lhs, sign), rhs), sign);
}

Value Emitter::test(ArrayRef<Expr> conditions) {
  Value all;
  for (const Expr &condition : conditions) {
    if (ranges.provesNonNegative(condition))
      continue;
    int64_t offset = condition.constantTerm();
    Value varying = eval(condition - offset);
    Value holds = make<arith::CmpIOp>(arith::CmpIPredicate::sge, varying, eval(-offset));
    all = all ? make<arith::AndIOp>(all, holds) : holds;
  }
  return all;
}

Value Emitter::advance(Value base, Type element, const Expr &offset) {
  // The constant is added last, where it becomes the displacement of the load or store.
  for (const Expr &part : {offset - offset.constantTerm(), Expr(offset.constantTerm())})
    if (part != 0)
      base = make<LLVM::GEPOp>(base.getType(), element, base, ValueRange{eval(part)});
  return base;
}

Value Emitter::constant(double value, Type type) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr number = isa<FloatType>(element)
                         ? TypedAttr(builder.getFloatAttr(element, value))
                         : TypedAttr(builder.getIntegerAttr(element, int64_t(value)));
  if (auto vector = dyn_cast<VectorType>(type))
    number = DenseElementsAttr::get(vector, number);
  return make<arith::ConstantOp>(number);
}

Values Emitter::loop(const Expr &variable, const Expr &begin, const Expr &end, int64_t step,
                     const Values &carried, llvm::function_ref<Values(const Values &)> body) {
  Value first = eval(begin);
  Value limit = eval(end);
  auto op = builder.create<scf::ForOp>(first, limit, eval(step), carried);
  enter(op.getBody(), [&] {
    bind(variable,
         {op.getInductionVar(), scopes.size() - 1, std::max(magnitudeOf(begin), magnitudeOf(end))});
    ranges.set(idOf(variable), end);
    builder.create<scf::YieldOp>(body(Values(op.getRegionIterArgs())));
  });
  return op.getResults();
}

Values Emitter::loop(const Expr &begin, const Expr &end, const Values &carried,
                     llvm::function_ref<Values(const Expr &, const Values &)> body) {
  if (end - begin == 1)
    return body(begin, carried);
  Expr variable = declare();
  return loop(variable, begin, end, 1, carried,
              [&](const Values &values) { return body(variable, values); });
}

void Emitter::loop(const Expr &begin, const Expr &end, llvm::function_ref<void(const Expr &)> body,
                   int64_t step) {
  if (std::optional<int64_t> count = (end - begin).asConstant(); count > 0 && count <= step)
    return body(begin);
  Expr variable = declare();
  loop(variable, begin, end, step, {}, [&](const Values &) {
    body(variable);
    return Values();
  });
}

Values Emitter::choose(Value condition, TypeRange types, llvm::function_ref<Values()> then,
                       llvm::function_ref<Values()> otherwise) {
  if (!condition)
    return then();
  auto op = builder.create<scf::IfOp>(types, condition, /*withElseRegion=*/true);
  enter(op.thenBlock(), [&] { builder.create<scf::YieldOp>(then()); });
  enter(op.elseBlock(), [&] { builder.create<scf::YieldOp>(otherwise()); });
  return op.getResults();
}

void Emitter::when(Value condition, llvm::function_ref<void()> then,
                   llvm::function_ref<void()> otherwise) {
  auto run = [](llvm::function_ref<void()> branch) {
    if (branch)
      branch();
    return Values();
  };
  choose(condition, {}, [&] { return run(then); }, [&] { return run(otherwise); });
}

} // namespace remx::codegen
