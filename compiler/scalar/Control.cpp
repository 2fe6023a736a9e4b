#include "compiler/scalar/Control.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::scalar {
namespace {

SmallVector<Value> valuesOf(const State &state) { return {state.begin(), state.end()}; }

State stateOf(Scalar neighbour, ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](Value value) { return neighbour.wrap(value); });
}

Value holdsInAnyLane(Scalar condition) {
  if (!isa<VectorType>(Value(condition).getType()))
    return condition;
  return condition.builder().create<vector::ReductionOp>(vector::CombiningKind::OR,
                                                         Value(condition));
}

void yieldWhere(Scalar condition, const State &changed, const State &unchanged) {
  SmallVector<Value> merged;
  for (auto [next, current] : llvm::zip_equal(changed, unchanged))
    merged.push_back(select(condition, next, current));
  condition.builder().create<scf::YieldOp>(merged);
}

} // namespace

State repeatWhile(const State &initial, function_ref<Scalar(const State &)> continues,
                  function_ref<State(const State &)> step) {
  Scalar first = initial.front();
  ImplicitLocOpBuilder &b = first.builder();
  SmallVector<Value> values = valuesOf(initial);
  SmallVector<Type> types(ValueRange(values).getTypes());
  SmallVector<Location> locations(types.size(), b.getLoc());
  auto loop = b.create<scf::WhileOp>(types, values);
  OpBuilder::InsertionGuard guard(b);

  ValueRange tested = b.createBlock(&loop.getBefore(), {}, types, locations)->getArguments();
  b.create<scf::ConditionOp>(holdsInAnyLane(continues(stateOf(first, tested))), tested);

  State current =
      stateOf(first, b.createBlock(&loop.getAfter(), {}, types, locations)->getArguments());
  Scalar active = continues(current);
  yieldWhere(active, step(current), current);
  return stateOf(first, loop.getResults());
}

State repeatFor(ArrayRef<double> numbers, const State &initial,
                function_ref<State(const State &, Scalar)> step) {
  Scalar first = initial.front();
  ImplicitLocOpBuilder &b = first.builder();
  Value table = b.create<arith::ConstantOp>(
      DenseElementsAttr::get(VectorType::get(std::ssize(numbers), b.getF64Type()), numbers));
  auto count = [&](int64_t value) -> Value {
    return b.create<arith::ConstantOp>(b.getI64IntegerAttr(value));
  };
  Value begin = count(0);
  Value end = count(std::ssize(numbers));
  auto loop = b.create<scf::ForOp>(begin, end, count(1), valuesOf(initial));
  OpBuilder::InsertionGuard guard(b);

  b.setInsertionPointToStart(loop.getBody());
  Value number = b.create<LLVM::ExtractElementOp>(table, loop.getInductionVar());
  if (Type lanes = first.shaped(b.getF64Type()); isa<VectorType>(lanes))
    number = b.create<vector::BroadcastOp>(lanes, number);
  State next = step(stateOf(first, loop.getRegionIterArgs()), first.wrap(number));
  b.create<scf::YieldOp>(valuesOf(next));
  return stateOf(first, loop.getResults());
}

State selectRare(Scalar condition, function_ref<State()> rare, const State &usual) {
  ImplicitLocOpBuilder &b = condition.builder();
  SmallVector<Value> values = valuesOf(usual);
  auto branch = b.create<scf::IfOp>(ValueRange(values).getTypes(), holdsInAnyLane(condition),
                                    /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  yieldWhere(condition, rare(), usual);
  b.setInsertionPointToStart(branch.elseBlock());
  b.create<scf::YieldOp>(values);
  return stateOf(condition, branch.getResults());
}

} // namespace remx::scalar
