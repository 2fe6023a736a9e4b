// mx-keep-sparse: rewrites the readers of each `mx.csr` to work on its vectors. An op that leaves
// zeros as they are gives another `mx.csr`, and a product or a sum gives a dense result.
#include "compiler/Passes.h"
#include "compiler/legalize/Csr.h"
#include "dialects/mx/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace remx {

#define GEN_PASS_DEF_KEEPSPARSEPASS
#include "compiler/Passes.h.inc"

namespace legalize {
namespace {

using mx::BinaryKind;

std::optional<Csr> asCsr(Value tensor) {
  auto op = tensor.getDefiningOp<mx::CsrOp>();
  if (!op || llvm::is_contained(shapeOf(tensor), Expr(0)))
    return std::nullopt;
  Shape shape = shapeOf(tensor);
  return Csr{op.getValues(), op.getColumns(), op.getStarts(), shape[0], shape[1]};
}

Type elementOf(Operation *op) { return getElementTypeOrSelf(op->getResult(0)); }

/// `matrix` in place of the result of `op`.
Value asResult(Builder &b, Operation *op, const Csr &matrix) {
  return b.create<mx::CsrOp>(op->getResult(0).getType(), matrix.values, matrix.columns,
                             matrix.starts);
}

/// Applies an elementwise `op` to vectors that have an element for each entry of `matrix`.
Value onEntries(Builder &b, Operation *op, Csr matrix, ValueRange operands) {
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(nn::tensorType(shapeOf(matrix.values), elementOf(op)));
  matrix.values = copy->getResult(0);
  return asResult(b, op, matrix);
}

Value transposeIf(Builder &b, bool condition, Value matrix) {
  return condition ? nn::transpose(b, matrix, {1, 0}) : matrix;
}

bool keepsZero(mx::UnaryOp op) {
  using enum mx::UnaryKind;
  if (op.getKind() == Clip)
    return op.getParameters()[0] <= 0 && op.getParameters()[1] >= 0;
  return llvm::is_contained({Abs,      Arcsin, Arcsinh, Arctan, Arctanh, Cbrt,  Ceil,  Degrees,
                             Elu,      Erf,    Expm1,   Floor,  Gelu,    Leaky, Log1p, Negative,
                             Radians,  Relu,   Rint,    Round,  Selu,    Sign,  Sin,   Sinh,
                             Softsign, Sqrt,   Square,  Tan,    Tanh,    Trunc},
                            op.getKind());
}

bool keepsZero(mx::ScalarOp op) {
  double scalar = op.getScalar();
  if (!std::isfinite(scalar) || op.getReversed())
    return false;
  switch (op.getKind()) {
  case BinaryKind::Mul:
    return true;
  case BinaryKind::Div:
  case BinaryKind::Equal:
    return std::abs(scalar) >= 1 || (scalar != 0 && isa<FloatType>(elementOf(op)));
  case BinaryKind::Power:
    return scalar > 0;
  case BinaryKind::Minimum:
  case BinaryKind::Greater:
    return scalar >= 0;
  case BinaryKind::Maximum:
  case BinaryKind::Lesser:
    return scalar <= 0;
  default:
    return scalar == 0 && op.getKind() == BinaryKind::NotEqual;
  }
}

// Each of these takes an op whose first operand is `x`, and returns what replaces it, or null.

Value rewrite(Builder &b, mx::CastOp op, const Csr &x) { return onEntries(b, op, x, x.values); }

template <typename Op>
  requires llvm::is_one_of<Op, mx::UnaryOp, mx::ScalarOp>::value
Value rewrite(Builder &b, Op op, const Csr &x) {
  return keepsZero(op) ? onEntries(b, op, x, x.values) : nullptr;
}

Value rewrite(Builder &b, mx::StoredOp op, Csr x) {
  x.values = ones(b, shapeOf(x.values), elementOf(op));
  return op.getRows() ? nullptr : asResult(b, op, x);
}

Value rewrite(Builder &b, mx::RefineOp op, const Csr &x) { return asResult(b, op, x); }

Value rewrite(Builder &b, mx::ReshapeOp op, const Csr &x) {
  Shape shape = shapeOf(op.getType());
  return shape.size() == 2 && shape[0] == x.rowCount ? asResult(b, op, x) : nullptr;
}

Value rewrite(Builder &b, mx::SliceOp op, const Csr &x) {
  if (op.getStep() != 1)
    return nullptr;
  size_t axis = mx::wrapAxis(op.getAxis(), 2);
  Expr begin = op.getBounds(shapeOf(op.getInput())[axis]).begin;
  Expr size = shapeOf(op.getType())[axis];
  Csr part = x;
  if (axis == 0)
    part.starts =
        nn::gather(b, x.starts, size + 1, [&](Indices at) { return Shape{at[0] + begin}; });
  else
    part.columns = compute(b, x.columns.getType(), [&](Element &e, Indices at) {
      Scalar column = e.read(x.columns, at) - e.index(begin);
      return select(column < e.index(size), column, -1);
    });
  return asResult(b, op, part);
}

Value rewrite(Builder &b, mx::FullyConnectedOp op, const Csr &x) {
  Value product = multiply(b, x, transposeIf(b, true, op.getWeight()), workingType(op.getType()));
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar sum = e.read(product, at);
    return op.getBias() ? sum + e.read(op.getBias(), at[1]).to(sum.type()) : sum;
  });
}

Value rewrite(Builder &b, mx::ReduceOp op, const Csr &x) {
  using enum mx::ReduceKind;
  mx::ReduceKind kind = op.getKind();
  // With each axis's number for its extent, the box lists the axes.
  Shape axes = mx::ReducedAxes(Shape{0, 1}, op.getAxes(), op.getKeepdims(), op.getExclude()).box();
  bool overRows = llvm::is_contained(axes, Expr(0)),
       overColumns = llvm::is_contained(axes, Expr(1));
  if (!llvm::is_contained({Sum, Mean, Norm1, Norm2}, kind) || !(overRows || overColumns))
    return nullptr;
  Type working = workingType(op.getType());
  Csr terms = x;
  terms.values = compute(b, shapeOf(x.values), working, [&](Element &e, Indices at) {
    Scalar value = e.read(x.values, at).to(working);
    return kind == Norm1 ? abs(value) : kind == Norm2 ? value * value : value;
  });
  Value sums = sumAlong(b, terms, overColumns ? 1 : 0, working);
  bool overAll = overRows && overColumns;
  Expr count = (overRows ? x.rowCount : 1) * (overColumns ? x.columnCount : 1);
  Value result =
      compute(b, overAll ? Expr(1) : shapeOf(sums)[0], elementOf(op), [&](Element &e, Indices at) {
        auto read = [&](const Expr &position) { return e.read(sums, {position, 0}); };
        Scalar sum = overAll ? e.reduce(Combiner::Add, 0, x.rowCount, read) : read(at[0]);
        return kind == Mean ? sum / e.number(count, working) : kind == Norm2 ? sqrt(sum) : sum;
      });
  return nn::reshape(b, result, shapeOf(op.getType()));
}

// In these, either operand may be the sparse one.

Value rewrite(Builder &b, mx::BinaryOp op) {
  using enum BinaryKind;
  std::optional<Csr> lhs = asCsr(op.getLhs()), rhs = asCsr(op.getRhs());
  auto isWhole = [&](Value operand) {
    return llvm::equal(shapeOf(operand), shapeOf(op.getType()),
                       [](const Expr &own, const Expr &x) { return own != 1 || x == 1; });
  };
  if (lhs && rhs && lhs->columns == rhs->columns && lhs->starts == rhs->starts &&
      isWhole(op.getLhs()) && llvm::is_contained({Add, Sub, Mul, Maximum, Minimum}, op.getKind()))
    return onEntries(b, op, *lhs, {lhs->values, rhs->values});
  // As in MXNet, an absent entry stays absent even against an infinite factor or a zero divisor.
  bool scales = op.getKind() == Mul || (op.getKind() == Div && op.getBroadcast());
  if (scales && lhs && isWhole(op.getLhs()))
    return onEntries(b, op, *lhs, {lhs->values, sampleAtEntries(b, *lhs, op.getRhs())});
  if (op.getKind() == Mul && rhs && isWhole(op.getRhs()))
    return onEntries(b, op, *rhs, {sampleAtEntries(b, *rhs, op.getLhs()), rhs->values});
  return nullptr;
}

Value rewrite(Builder &b, mx::DotOp op) {
  // A sparse matrix on the right is one on the left of the transposed product.
  bool isSwapped = !asCsr(op.getLhs());
  Value dense = isSwapped ? op.getLhs() : op.getRhs();
  Shape shape = shapeOf(dense);
  if (shape.empty() || shape.size() > 2)
    return nullptr;
  size_t denseAxis = isSwapped ? op.getLhsAxis(shape.size()) : op.getRhsAxis(shape.size());
  size_t sparseAxis = isSwapped ? op.getRhsAxis(2) : op.getLhsAxis(2);
  dense = shape.size() == 1 ? nn::reshape(b, dense, {shape[0], 1})
                            : transposeIf(b, denseAxis == 1, dense);
  Csr matrix = *asCsr(isSwapped ? op.getRhs() : op.getLhs());
  Value product = sparseAxis == 1 ? multiply(b, matrix, dense, elementOf(op))
                                  : multiplyTransposed(b, matrix, dense, elementOf(op));
  return nn::reshape(b, transposeIf(b, isSwapped, product), shapeOf(op.getType()));
}

Value rewriteReader(Operation *op) {
  Builder b(op->getLoc(), op);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<mx::BinaryOp, mx::DotOp>([&](auto typed) { return rewrite(b, typed); })
      .Case<mx::CastOp, mx::UnaryOp, mx::ScalarOp, mx::StoredOp, mx::RefineOp, mx::ReshapeOp,
            mx::SliceOp, mx::FullyConnectedOp, mx::ReduceOp>([&](auto typed) {
        std::optional<Csr> first = asCsr(op->getOperand(0));
        return first ? rewrite(b, typed, *first) : nullptr;
      })
      .Default([](Operation *) { return nullptr; });
}

struct KeepSparse : impl::KeepSparsePassBase<KeepSparse> {
  void runOnOperation() override {
    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps())) {
      if (llvm::none_of(op.getOperands(), asCsr) ||
          llvm::any_of(op.getResultTypes(), llvm::IsaPred<mx::UnknownType>))
        continue;
      if (Value replacement = rewriteReader(&op)) {
        op.getResult(0).replaceAllUsesWith(replacement);
        op.erase();
      }
    }
    for (auto op : llvm::make_early_inc_range(getOperation().getOps<mx::CsrOp>()))
      if (op->use_empty())
        op.erase();
  }
};

} // namespace
} // namespace legalize
} // namespace remx
