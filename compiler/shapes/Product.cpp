// Shape rules for matrix products.
#include "compiler/shapes/Rules.h"
#include "dialects/mx/Contraction.h"

using namespace mlir;

namespace remx::shapes {
namespace {

std::string mismatch(Inference &in, Value lhs, Value rhs) {
  return fmt::format("cannot multiply the shapes {} and {}", in.describe(lhs), in.describe(rhs));
}

void inferDot(Inference &in, auto op) {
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

} // namespace

void infer(Inference &in, mx::FullyConnectedOp op) {
  if (!in.checkRank(op.getInput(), 1, Inference::anyRank))
    return;
  Type element = in.checkFactors(op.getInput(), op.getWeight(), op.getInteger());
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
  in.define(op, shape, element);
}

void infer(Inference &in, mx::DotOp op) {
  if (op.getNumpy() && (in.shape(op.getLhs()).empty() || in.shape(op.getRhs()).empty()))
    return in.define(op, in.broadcast(op.getOperands()), in.commonElement(op.getOperands()));
  inferDot(in, op);
}

void infer(Inference &in, mx::BatchDotOp op) {
  if (op.getNumpy() && (in.shape(op.getLhs()).size() < 2 || in.shape(op.getRhs()).size() < 2))
    return inferDot(in, op);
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

void infer(Inference &in, mx::ContractOp op) {
  auto shapes = llvm::map_to_vector(op.getFactors(), [&](Value x) { return in.shape(x); });
  auto ranks = llvm::map_to_vector(shapes, [](const Shape &shape) { return shape.size(); });
  if (op.getKind() == mx::ContractionKind::Tensordot &&
      !(in.checkAxes(*op.getLhsAxes(), ranks[0]) && in.checkAxes(*op.getRhsAxes(), ranks[1])))
    return;
  std::string message = fmt::format(
      "cannot multiply the shapes {}{}", fmt::join(llvm::map_to_vector(shapes, nn::str), " and "),
      op.getEquation() ? fmt::format(" as '{}'", op.getEquation()->str()) : "");
  std::optional<mx::Contraction> labels = mx::labelAxes(op, ranks);
  if (!labels)
    return in.fail(message);

  // Only an einsum stretches extents of 1.
  bool stretches = op.getKind() == mx::ContractionKind::Einsum;
  std::map<unsigned, Expr> extents;
  for (auto [own, shape] : llvm::zip(labels->factors, shapes))
    for (auto [label, extent] : llvm::zip(own, shape)) {
      Expr &known = extents.try_emplace(label, extent).first->second;
      known = stretches ? in.wider(known, extent) : in.equate(known, extent, message);
    }
  auto extentsOf = [&](const mx::Labels &own) {
    return llvm::map_to_vector<4>(own, [&](unsigned label) { return extents.at(label); });
  };
  if (stretches)
    for (auto [factor, own] : llvm::zip(op.getFactors(), labels->factors))
      in.stretch(factor, extentsOf(own), message);
  // With three or more factors, a partial product may be far larger than any of them.
  for (const mx::Step &step : mx::planSteps(*labels))
    in.checkSize(extentsOf(step.kept));
  auto merge = [&](const mx::Labels &own) { return nn::product(extentsOf(own)); };
  in.define(op, llvm::map_to_vector<4>(labels->result, merge), in.commonElement(op.getFactors()));
}

void infer(Inference &in, mx::CrossOp op) {
  bool isPlanar = true;
  for (Value operand : op.getOperands()) {
    Shape own = in.shape(operand);
    if (own.empty() || (own.back() != 2 && own.back() != 3))
      return in.fail(fmt::format("needs vectors of 2 or 3 elements, not of {}",
                                 own.empty() ? "none" : own.back().str()));
    isPlanar &= own.back() == 2;
  }
  Shape shape = in.broadcast(op.getOperands(), /*kept=*/1);
  if (!isPlanar)
    if (std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size() + 1))
      shape.insert(shape.begin() + *axis, 3);
  in.define(op, shape, in.commonElement(op.getOperands()));
}

void infer(Inference &in, mx::PolyvalOp op) {
  in.checkRank(op.getCoefficients(), 1);
  in.define(op, in.shape(op.getInput()), in.commonElement(op.getOperands()));
}

} // namespace remx::shapes
