// Lowers matrix products.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// (B..., M, K) times (B..., K, N) or (K, N), plus an optional bias, as a tensor of `element`.
Value multiply(Builder &b, Value lhs, Value rhs, Value bias, Type element) {
  Shape left = shapeOf(lhs);
  Shape right = shapeOf(rhs);
  Shape shape = replaceAt(left, left.size() - 1, right.back());
  Type working = workingType(element);
  if (working.isF32()) {
    lhs = convert(b, lhs, working);
    rhs = convert(b, rhs, working);
    Value product =
        b.create<nn::MatmulOp>(nn::tensorType(shape, working), lhs, rhs, convert(b, bias, working));
    return convert(b, product, element);
  }
  return compute(b, shape, element, [&](Element &e, Indices at) {
    Scalar sum = e.reduce(Combiner::Add, 0, left.back(), [&](const Expr &k) {
      Scalar x = e.read(lhs, replaceAt(at, at.size() - 1, k));
      return x *
             e.read(rhs, replaceAt(at.take_back(right.size()), right.size() - 2, k)).to(working);
    });
    return bias ? sum + e.read(bias, at.back()).to(working) : sum;
  });
}

/// Moves one axis of `tensor` to position `to`.
Value moveAxis(Builder &b, Value tensor, size_t from, size_t to) {
  if (from == to)
    return tensor;
  auto axes = llvm::to_vector(llvm::seq(std::ssize(shapeOf(tensor))));
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, int64_t(from));
  return nn::transpose(b, tensor, axes);
}

/// `tensor` as a matrix whose rows are its first `rowAxes` axes.
Value asMatrix(Builder &b, Value tensor, size_t rowAxes) {
  Shape shape = shapeOf(tensor);
  return nn::reshape(b, tensor,
                     {nn::product(Indices(shape).take_front(rowAxes)),
                      nn::product(Indices(shape).drop_front(rowAxes))});
}

} // namespace

Value lower(Builder &b, mx::FullyConnectedOp op) {
  Value input = op.getInput();
  if (op.getFlatten() || shapeOf(input).size() == 1)
    input = asMatrix(b, input, op.getFlatten() ? 1 : 0);
  Value product = multiply(b, input, nn::transpose(b, op.getWeight(), {1, 0}), op.getBias(),
                           getElementTypeOrSelf(op.getType()));
  return nn::reshape(b, product, shapeOf(op.getType()));
}

Value lower(Builder &b, mx::DotOp op) {
  size_t lhsRank = shapeOf(op.getLhs()).size();
  size_t rhsRank = shapeOf(op.getRhs()).size();
  Value lhs =
      asMatrix(b, moveAxis(b, op.getLhs(), op.getLhsAxis(lhsRank), lhsRank - 1), lhsRank - 1);
  Value rhs = asMatrix(b, moveAxis(b, op.getRhs(), op.getRhsAxis(rhsRank), 0), 1);
  return nn::reshape(b, multiply(b, lhs, rhs, nullptr, getElementTypeOrSelf(op.getType())),
                     shapeOf(op.getType()));
}

Value lower(Builder &b, mx::BatchDotOp op) {
  Shape result = shapeOf(op.getType());
  auto prepare = [&](Value operand, bool transposed, bool mayBeShared) {
    size_t rank = shapeOf(operand).size();
    if (transposed)
      operand = moveAxis(b, operand, rank - 1, rank - 2);
    Shape own = shapeOf(operand);
    Shape batched = join(Indices(result).drop_back(2), Indices(own).take_back(2));
    if (own == batched || (mayBeShared && rank == 2))
      return operand;
    return nn::gather(b, operand, batched, [&](Indices at) { return broadcastIndices(own, at); });
  };
  Value lhs = prepare(op.getLhs(), op.getTransposeA(), /*mayBeShared=*/false);
  Value rhs = prepare(op.getRhs(), op.getTransposeB(), /*mayBeShared=*/true);
  return multiply(b, lhs, rhs, nullptr, getElementTypeOrSelf(op.getType()));
}

} // namespace remx::legalize
