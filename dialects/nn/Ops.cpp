// The verifiers of the nn dialect.
#include "dialects/nn/Ops.h"

#include "dialects/nn/Ranges.h"
#include "dialects/nn/Syntax.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "dialects/nn/Ops.cpp.inc"

namespace remx::nn {
namespace {

LogicalResult verifyShape(Operation *op, StringRef role, Value value, ArrayRef<Expr> expected) {
  if (!value || ArrayRef(shapeOf(value)) == expected)
    return success();
  return op->emitOpError() << "expects its " << role << " to have shape " << str(expected)
                           << ", not " << str(shapeOf(value));
}

LogicalResult verifyOrder(Operation *op, std::optional<ArrayRef<int64_t>> order) {
  auto axes = llvm::to_vector(llvm::seq<int64_t>(int64_t(shapeOf(op->getResult(0)).size())));
  if (order && !std::ranges::is_permutation(*order, axes))
    return op->emitOpError("expects its order to name each axis once");
  return success();
}

/// Checks that the ops of `block` use only the loop indices in `visible`.
LogicalResult verifyIndexScopes(Block &block, SmallVector<unsigned> &visible) {
  for (Operation &op : block) {
    std::optional<unsigned> stray;
    auto check = [&](const Expr &expr) {
      expr.walk([&](const Atom &atom) {
        if (atom.kind == Atom::Index && !llvm::is_contained(visible, atom.id))
          stray = atom.id;
      });
    };
    for (NamedAttribute attribute : op.getAttrs()) {
      if (auto one = dyn_cast<ExprAttr>(attribute.getValue()))
        check(one.getValue());
      if (auto many = dyn_cast<ExprsAttr>(attribute.getValue()))
        llvm::for_each(many.getValues(), check);
    }
    if (stray)
      return op.emitOpError() << "uses i" << *stray << ", which no enclosing loop defines";

    auto reduce = dyn_cast<ReduceOp>(op);
    if (reduce && llvm::is_contained(visible, reduce.getId()))
      return op.emitOpError() << "defines i" << reduce.getId() << " again";
    if (reduce)
      visible.push_back(reduce.getId());
    for (Region &region : op.getRegions())
      if (failed(verifyIndexScopes(region.front(), visible)))
        return failure();
    if (reduce)
      visible.pop_back();
  }
  return success();
}

/// Generated algorithms take the weights in a packing of their own.
bool hasPlainWeights(std::optional<Algorithm> algorithm) {
  return algorithm.value_or(Algorithm::Library) == Algorithm::Library;
}

template <typename Product>
LogicalResult verifyElementTypes(Product product) {
  Type input = scalarTypeOf(product.getInput().getType());
  Type weights = product.getWeights().getType().getElementType();
  bool fits = product.isInteger() ? input.isInteger(8) && weights.isSignlessInteger(8)
                                  : input.isF32() && weights.isF32();
  if (Value bias = product.getBias();
      (!fits && hasPlainWeights(product.getAlgorithm())) ||
      (bias && scalarTypeOf(bias.getType()) != product.getType().getElementType()))
    return product.emitOpError("expects f32 throughout, or 8-bit factors with sums of i32");
  return success();
}

} // namespace

Value ComputeOp::getYielded() { return getBody()->getTerminator()->getOperand(0); }

LogicalResult ComputeOp::verifyRegions() {
  auto visible = llvm::to_vector(llvm::seq<unsigned>(getType().getRank()));
  return failure(failed(verifyOrder(*this, getOrder())) ||
                 failed(verifyIndexScopes(*getBody(), visible)));
}

LogicalResult ReadOp::verify() {
  if (int64_t(getIndices().size()) != getTensor().getType().getRank())
    return emitOpError("expects one index for each axis");
  bool inRange = true;
  for (const Expr &index : getIndices())
    index.walk([&](const Atom &atom) {
      inRange &= atom.kind != Atom::Operand || atom.id < getGathered().size();
    });
  return inRange ? success() : emitOpError("uses an operand that it does not have");
}

LogicalResult IterativeOp::verify() {
  size_t count = getKind() == Iteration::Gcd ? 2 : getKind() == Iteration::Binomial ? 4 : 3;
  return getInputs().size() == count ? success() : emitOpError("needs ") << count << " operands";
}

LogicalResult YieldOp::verify() {
  Type expected = scalarTypeOf((*this)->getParentOp()->getResult(0).getType());
  if (getValue().getType() != expected)
    return emitOpError() << "expects a value of type " << expected;
  return success();
}

LogicalResult ConcatOp::verify() {
  Shape shape = shapeOf(getResult());
  if (getAxis() >= shape.size())
    return emitOpError("has an axis out of range");
  Expr total;
  for (Value part : getParts()) {
    if (shapeOf(part).size() != shape.size() ||
        cast<TensorType>(part.getType()).getElementType() != getType().getElementType())
      return emitOpError("expects parts of the result's rank and element type");
    total += shapeOf(part)[getAxis()];
  }
  if (total.isConstant() && shape[getAxis()].isConstant() && total != shape[getAxis()])
    return emitOpError() << "has parts that add up to " << total.str();
  return verifyOrder(*this, getOrder());
}

LogicalResult ScaleShiftOp::verify() {
  Shape shape = shapeOf(getInput());
  if (getAxis() >= shape.size())
    return emitOpError("has an axis out of range");
  return verifyShape(*this, "scale", getScale(), shape[getAxis()]);
}

LogicalResult ConvOp::verify() {
  Shape in = shapeOf(getInput());
  Shape out = shapeOf(getResult());
  auto isPair = [](ArrayRef<int64_t> values) {
    return values.size() == 2 && values[0] > 0 && values[1] > 0;
  };
  if (in.size() != 4 || out.size() != 4)
    return emitOpError("expects an input and a result of rank 4");
  if (!isPair(getWindow()) || !isPair(getStrides()) || !isPair(getDilations()) ||
      getPads().size() != 2)
    return emitOpError(
        "expects two positive values for the window, strides and dilations, and two pads");
  auto groups = int64_t(getGroups());
  std::optional<Expr> depth = exactDiv(in[1], groups);
  if (!depth || !depth->isConstant() || !out[1].isConstant() || !exactDiv(out[1], groups))
    return emitOpError("expects constant channel counts that the groups divide");
  if (hasPlainWeights(getAlgorithm()) &&
      failed(verifyShape(*this, "weights", getWeights(),
                         {out[1], *depth, getWindow()[0], getWindow()[1]})))
    return failure();
  return failure(failed(verifyElementTypes(*this)) ||
                 failed(verifyShape(*this, "bias", getBias(), out[1])));
}

Expr ConvOp::getPaddedExtent(size_t axis) {
  return (shapeOf(getResult())[axis + 2] - 1) * getStrides()[axis] +
         (getWindow()[axis] - 1) * getDilations()[axis] + 1;
}

bool ConvOp::readsPastEnd(size_t axis) {
  return !Ranges().provesNonNegative(shapeOf(getInput())[axis + 2] + getPads()[axis] -
                                     getPaddedExtent(axis));
}

bool ConvOp::readsPadding() {
  return getPads()[0] > 0 || getPads()[1] > 0 || readsPastEnd(0) || readsPastEnd(1);
}

bool ConvOp::isPointwise() {
  auto isOne = [](int64_t value) { return value == 1; };
  return llvm::all_of(getWindow(), isOne) && llvm::all_of(getStrides(), isOne) &&
         getPads()[0] == 0 && getPads()[1] == 0 && !readsPadding();
}

LogicalResult MatmulOp::verify() {
  Shape in = shapeOf(getInput());
  Shape out = shapeOf(getResult());
  if (in.size() < 2 || in.size() != out.size())
    return emitOpError("expects an input and a result of the same rank, 2 or more");
  // Symbolic extents may be equal only by a guard, so just the constant ones are compared.
  auto differ = [](const Expr &a, const Expr &b) {
    return a.isConstant() && b.isConstant() && a != b;
  };
  Shape weights = shapeOf(getWeights());
  if (hasPlainWeights(getAlgorithm()) &&
      ((weights.size() != 2 && weights.size() != in.size()) ||
       differ(weights[weights.size() - 2], in.back()) || differ(weights.back(), out.back())))
    return emitOpError() << "cannot multiply " << str(in) << " by " << str(weights) << " to give "
                         << str(out);
  return failure(failed(verifyElementTypes(*this)) ||
                 failed(verifyShape(*this, "bias", getBias(), out.back())));
}

int64_t gateCount(Cell cell) {
  if (cell == Cell::Lstm)
    return 4;
  return cell == Cell::Gru ? 3 : 1;
}

LogicalResult RnnOp::verify() {
  bool lstm = getCell() == Cell::Lstm;
  if (getStates().size() != (lstm ? 2U : 1U) || getFinalStates().size() != getStates().size())
    return emitOpError("expects two states for an LSTM, and one for other cells");
  Shape in = shapeOf(getInput());
  Shape recurrent = shapeOf(getRecurrentWeights());
  if (in.size() != 3 || recurrent.size() != 3)
    return emitOpError("expects an input and recurrent weights of rank 3");
  const Expr &directions = recurrent[0];
  const Expr &hidden = recurrent[2];
  Expr rows = hidden * gateCount(getCell());
  return failure(
      failed(verifyShape(*this, "input weights", getInputWeights(), {directions, rows, in[2]})) ||
      failed(verifyShape(*this, "recurrent weights", getRecurrentWeights(),
                         {directions, rows, hidden})) ||
      failed(verifyShape(*this, "input bias", getInputBias(), {directions, rows})) ||
      failed(verifyShape(*this, "recurrent bias", getRecurrentBias(), {directions, rows})));
}

LogicalResult MeasureOp::verify() {
  if (getCount().getType().getNumElements() != 1)
    return emitOpError("expects a tensor of one element");
  return success();
}

} // namespace remx::nn
