// Shape rules for matrix products.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

std::string mismatch(Inference &in, Value lhs, Value rhs) {
  return fmt::format("cannot multiply the shapes {} and {}", in.describe(lhs), in.describe(rhs));
}

} // namespace

void infer(Inference &in, mx::FullyConnectedOp op) {
  if (!in.checkRank(op.getInput(), 1, Inference::anyRank))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  size_t kept = op.getFlatten() ? 1 : shape.size() - 1;
  Expr features = nn::product(ArrayRef(shape).drop_front(kept));
  // Where the weight tells the features, a mismatch is the input's fault.
  if (in.isRanked(op.getWeight()))
    if (Shape weight = in.shape(op.getWeight()); weight.size() == 2)
      features = in.equate(weight[1], features,
                           fmt::format("needs {} features, but its input of shape {} has {}",
                                       weight[1].str(), nn::str(shape), features.str()));
  in.expectRole(op.getWeight(), {op.getUnits(), features}, "weight");
  if (op.getBias())
    in.expectRole(op.getBias(), {op.getUnits()}, "bias");
  shape.truncate(kept);
  shape.emplace_back(op.getUnits());
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::DotOp op) {
  if (!in.checkRank(op.getLhs(), 1, Inference::anyRank) ||
      !in.checkRank(op.getRhs(), 1, Inference::anyRank))
    return;
  Shape lhs = in.shape(op.getLhs());
  Shape rhs = in.shape(op.getRhs());
  Expr *left = &lhs[op.getLhsAxis(lhs.size())];
  Expr *right = &rhs[op.getRhsAxis(rhs.size())];
  in.equate(*left, *right, mismatch(in, op.getLhs(), op.getRhs()));
  lhs.erase(left);
  rhs.erase(right);
  lhs.append(rhs);
  in.define(op, lhs.empty() && !op.getNumpy() ? Shape{1} : lhs, in.commonElement(op.getOperands()));
}

void infer(Inference &in, mx::BatchDotOp op) {
  if (!in.checkRank(op.getLhs(), 2, Inference::anyRank) ||
      !in.checkRank(op.getRhs(), 2, Inference::anyRank))
    return;
  Shape lhs = in.shape(op.getLhs());
  Shape rhs = in.shape(op.getRhs());
  std::string message = mismatch(in, op.getLhs(), op.getRhs());
  Shape shape;
  if (op.getNumpy()) {
    shape = in.broadcast(op.getOperands(), /*kept=*/2);
  } else {
    if (lhs.size() != rhs.size())
      return in.fail(message);
    for (auto [a, b] : llvm::zip(ArrayRef(lhs).drop_back(2), rhs))
      shape.push_back(in.equate(a, b, message));
  }
  auto matrix = [](const Shape &whole, bool transposed) {
    return std::pair(whole.end()[transposed ? -1 : -2], whole.end()[transposed ? -2 : -1]);
  };
  auto [rows, lhsDepth] = matrix(lhs, op.getTransposeA());
  auto [rhsDepth, columns] = matrix(rhs, op.getTransposeB());
  in.equate(lhsDepth, rhsDepth, message);
  shape.append({rows, columns});
  in.define(op, shape, in.commonElement(op.getOperands()));
}

} // namespace remx::shapes
