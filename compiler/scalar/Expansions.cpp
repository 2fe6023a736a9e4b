#include "compiler/scalar/Expansions.h"

#include "compiler/scalar/Expand.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace remx::scalar {
namespace {

enum class Types : uint8_t { All, Double };

template <typename Op>
class Expand : public OpRewritePattern<Op> {
public:
  using Formula = std::function<Scalar(Op, ArrayRef<Scalar>)>;

  Expand(MLIRContext *context, Formula formula, Types types = Types::All)
      : OpRewritePattern<Op>(context), formula(std::move(formula)), types(types) {}

  LogicalResult matchAndRewrite(Op op, PatternRewriter &rewriter) const override {
    if (types == Types::Double && !getElementTypeOrSelf(op.getType()).isF64())
      return failure();
    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    nn::Body body(builder, 0);
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value operand) { return Scalar(body, operand); });
    rewriter.replaceOp(op, Value(formula(op, operands)));
    return success();
  }

private:
  Formula formula;
  Types types;
};

template <typename Op>
void addUnary(RewritePatternSet &patterns, Scalar (*function)(Scalar), Types types = Types::All) {
  patterns.add<Expand<Op>>(
      patterns.getContext(), [=](Op, ArrayRef<Scalar> x) { return function(x[0]); }, types);
}

Scalar expandIterative(nn::IterativeOp op, ArrayRef<Scalar> x) {
  switch (op.getKind()) {
  case nn::Iteration::Gcd:
    return expandGcd(x[0], x[1]);
  case nn::Iteration::Gamma:
    return expandGamma(x[0], x[1], x[2]);
  case nn::Iteration::Poisson:
    return expandPoisson(x[0], x[1], x[2]);
  case nn::Iteration::Binomial:
    return expandBinomial(x[0], x[1], x[2], x[3]);
  }
  llvm_unreachable("all kinds are covered");
}

/// Without a fused multiply-add, MLIR's polynomial levels off just short of 1.
void saturate(math::TanhOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op->getNextNode());
  nn::Body body(builder, 0);
  Scalar x(body, op.getOperand());
  Value saturated = select(abs(x) > 9, copySign(1, x), Scalar(body, op));
  op.getResult().replaceAllUsesExcept(saturated, saturated.getDefiningOp());
}

void populateExpansionPatterns(RewritePatternSet &patterns) {
  // MLIR's own polynomials serve in f32.
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return llvm::is_contained<StringRef>(
        {"math.exp", "math.expm1", "math.log", "math.log2", "math.log1p", "math.tanh"}, name);
  });
  addUnary<math::ExpOp>(patterns, expandExp, Types::Double);
  addUnary<math::ExpM1Op>(patterns, expandExpm1, Types::Double);
  addUnary<math::LogOp>(patterns, expandLog, Types::Double);
  addUnary<math::Log2Op>(patterns, expandLog2, Types::Double);
  addUnary<math::Log1pOp>(patterns, expandLog1p, Types::Double);
  addUnary<math::TanhOp>(patterns, expandTanh, Types::Double);

  addUnary<math::ErfOp>(patterns, expandErf);
  addUnary<math::ErfcOp>(patterns, expandErfc);
  addUnary<math::SinOp>(patterns, expandSin);
  addUnary<math::CosOp>(patterns, expandCos);
  addUnary<math::TanOp>(patterns, expandTan);
  addUnary<math::AtanOp>(patterns, expandAtan);
  patterns.add<Expand<nn::IterativeOp>>(patterns.getContext(), expandIterative);
  patterns.add<Expand<arith::RemFOp>>(patterns.getContext(), [](arith::RemFOp, ArrayRef<Scalar> x) {
    return expandRemainder(x[0], x[1]);
  });
}

} // namespace

LogicalResult expandFunctions(Operation *root, RewritePatternSet patterns) {
  populateExpansionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);

  root->walk([](math::TanhOp op) {
    if (getElementTypeOrSelf(op).isF32())
      saturate(op);
  });

  // Few ops need it, and the greedy driver is slow over the thousands that do not.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<math::MathDialect>(op->getDialect()) ||
        isa<nn::IterativeOp, arith::RemFOp, arith::ExtFOp, arith::TruncFOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
      ops.push_back(op);
  });
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps).enableFolding(false);
  return applyOpPatternsGreedily(ops, std::move(patterns), config);
}

} // namespace remx::scalar
