// Shape rules for elementwise operators.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// The types that automatic mixed precision converts.
bool isAmpType(Type element) { return isa<FloatType>(element) && !element.isF64(); }

Type resultElement(mx::BinaryKind kind, bool numpy, Type common) {
  return numpy && mx::isPredicate(kind) ? IntegerType::get(common.getContext(), 1) : common;
}

void checkInteger(Inference &in, Type element) {
  if (isa<FloatType>(element))
    in.fail("needs an input of an integer type");
}

void checkElement(Inference &in, mx::BinaryKind kind, Type common) {
  if (mx::takesOnlyIntegers(kind))
    checkInteger(in, common);
}

} // namespace

void infer(Inference &in, mx::UnaryOp op) {
  if (op.getKind() == mx::UnaryKind::DivSqrtDim)
    in.checkRank(op.getInput(), 1, Inference::anyRank);
  Type element = in.element(op.getInput());
  if (op.getKind() == mx::UnaryKind::BitwiseNot)
    checkInteger(in, element);
  if (op.getKind() >= mx::UnaryKind::IsFinite)
    element = Builder(op).getI1Type();
  else if (op.getReal() && !isa<FloatType>(element))
    element =
        element.getIntOrFloatBitWidth() < 32 ? Builder(op).getF16Type() : Builder(op).getF32Type();
  in.define(op, in.shape(op.getInput()), element);
}

void infer(Inference &in, mx::BinaryOp op) {
  Type common = op.getNumpy() ? op.getCommonType(in.element(op.getLhs()), in.element(op.getRhs()))
                              : in.commonElement(op.getOperands());
  checkElement(in, op.getKind(), common);
  in.define(op,
            op.getBroadcast() ? in.broadcast(op.getOperands()) : in.commonShape(op.getOperands()),
            resultElement(op.getKind(), op.getNumpy(), common));
}

void infer(Inference &in, mx::ScalarOp op) {
  Type common = op.getCommonType(in.element(op.getInput()));
  checkElement(in, op.getKind(), common);
  in.define(op, in.shape(op.getInput()), resultElement(op.getKind(), op.getNumpy(), common));
}

void infer(Inference &in, mx::PReluOp op) {
  if (!in.checkRank(op.getInput(), 1, Inference::anyRank))
    return;
  in.checkFloat(op.getInput());
  Shape input = in.shape(op.getInput());
  if (!in.isRanked(op.getSlopes()))
    in.expectRole(op.getSlopes(), {input[mx::PReluOp::getFirstAxis(input.size(), 1)]}, "gamma");
  Shape slopes = in.shape(op.getSlopes());
  std::string message = fmt::format("slopes of shape {} do not line up with an input of shape {}",
                                    nn::str(slopes), nn::str(input));
  if (slopes.size() > input.size())
    return in.fail(message);
  in.stretch(
      op.getSlopes(),
      ArrayRef(input).slice(mx::PReluOp::getFirstAxis(input.size(), slopes.size()), slopes.size()),
      message);
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::CastOp op) {
  Type from = in.element(op.getInput());
  in.define(op, in.shape(op.getInput()), op.getAmp() && !isAmpType(from) ? from : op.getDtype());
}

void infer(Inference &in, mx::MulticastOp op) {
  Type chosen;
  for (Value input : op.getInputs())
    if (Type own = in.element(input); isAmpType(own) && (!chosen || own.isF32() != op.getNarrow()))
      chosen = own;
  for (auto [input, output] : llvm::zip(op.getInputs(), op.getOutputs()))
    in.define(output, in.shape(input), isAmpType(in.element(input)) ? chosen : in.element(input));
}

void infer(Inference &in, mx::WhereOp op) {
  SmallVector<Value> choices{op.getWhereTrue(), op.getWhereFalse()};
  Type element = in.commonElement(choices);
  if (op.getNumpy())
    return in.define(op, in.broadcast(op.getOperands()), element);
  Shape shape = in.commonShape(choices);
  bool choosesRows = in.shape(op.getCondition()).size() == 1 && shape.size() > 1;
  in.expect(op.getCondition(), choosesRows ? Shape{shape[0]} : shape,
            fmt::format("a condition of shape {} cannot choose between inputs of shape {}",
                        in.describe(op.getCondition()), nn::str(shape)));
  in.define(op, shape, element);
}

} // namespace remx::shapes
