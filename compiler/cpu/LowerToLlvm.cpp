// A module imports nothing, so whatever LLVM would turn into a library call is expanded first.
#include "compiler/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_LOWERTOLLVMPASS
#include "compiler/Passes.h.inc"

namespace {

/// One instruction where the target has it, and a multiply and an add where it does not.
LogicalResult relaxFma(math::FmaOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::FMulAddOp>(op, op.getA(), op.getB(), op.getC());
  return success();
}

/// a - b * trunc(a / b), in f64. That is exact for f32 quotients below 2^29.
LogicalResult expandRemainder(arith::RemFOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto shaped = dyn_cast<ShapedType>(op.getType());
  Type wide = shaped ? Type(shaped.clone(builder.getF64Type())) : builder.getF64Type();
  auto widen = [&](Value x) -> Value {
    return x.getType() == wide ? x : builder.create<arith::ExtFOp>(wide, x);
  };
  Value a = widen(op.getLhs());
  Value b = widen(op.getRhs());
  Value quotient = builder.create<math::TruncOp>(builder.create<arith::DivFOp>(a, b));
  Value rest = builder.create<LLVM::FMulAddOp>(builder.create<arith::NegFOp>(quotient), b, a);
  // An infinite divisor leaves the dividend, where the product above would be NaN.
  Value below = builder.create<arith::CmpFOp>(
      arith::CmpFPredicate::OLT, builder.create<math::AbsFOp>(a), builder.create<math::AbsFOp>(b));
  rest = builder.create<arith::SelectOp>(below, a, rest);
  if (wide != op.getType())
    rest = builder.create<arith::TruncFOp>(op.getType(), rest);
  rewriter.replaceOp(op, rest);
  return success();
}

/// x * P(x^2) / Q(x^2), a minimax fit up to where erf rounds to 1, with a relative error in f32
/// below 4e-7. MLIR's own expansion selects between three fits, and takes three times as long.
LogicalResult expandErf(math::ErfOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto constant = [&](double value) -> Value {
    TypedAttr number = builder.getF32FloatAttr(float(value));
    if (auto vector = dyn_cast<VectorType>(op.getType()))
      number = DenseElementsAttr::get(vector, number);
    return builder.create<arith::ConstantOp>(number);
  };
  Value x = op.getOperand();
  Value square = builder.create<arith::MulFOp>(x, x);
  auto polynomial = [&](ArrayRef<double> highestFirst) {
    Value sum = constant(highestFirst.front());
    for (double coefficient : highestFirst.drop_front())
      sum = builder.create<math::FmaOp>(sum, square, constant(coefficient));
    return sum;
  };
  Value p = polynomial(
      {2.06647212e-6, 2.8506257e-4, 3.73835922e-3, 0.0526681242, 0.18966712, 1.12837915});
  Value q = polynomial({3.82700281e-5, 1.15737948e-3, 0.0149143036, 0.113819082, 0.501420891, 1});
  Value fitted = builder.create<arith::DivFOp>(builder.create<arith::MulFOp>(x, p), q);
  Value saturated =
      builder.create<arith::CmpFOp>(arith::CmpFPredicate::OGT, square, constant(3.9 * 3.9));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(
      op, saturated, builder.create<math::CopySignOp>(constant(1), x), fitted);
  return success();
}

struct LowerToLlvmPass : impl::LowerToLlvmPassBase<LowerToLlvmPass> {
  void runOnOperation() override {
    if (failed(expand()) || failed(convert()))
      signalPassFailure();
  }

  LogicalResult expand() {
    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained<StringRef>({"math.exp", "math.expm1", "math.log", "math.log2",
                                            "math.log1p", "math.tanh", "math.atan"},
                                           name);
    });
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateExpandBFloat16Patterns(patterns);
    patterns.add(expandErf);
    patterns.add(relaxFma);
    patterns.add(expandRemainder);

    // Few ops need it, and the greedy driver is slow over the thousands that do not.
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isa<math::MathDialect>(op->getDialect()) ||
          isa<arith::RemFOp, arith::ExtFOp, arith::TruncFOp, arith::FloorDivSIOp,
              arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
        ops.push_back(op);
    });
    GreedyRewriteConfig config;
    config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps).enableFolding(false);
    return applyOpPatternsGreedily(ops, std::move(patterns), config);
  }

  LogicalResult convert() {
    LLVMTypeConverter types(&getContext());
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    vector::populateVectorBroadcastLoweringPatterns(patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);
    ub::populateUBToLLVMConversionPatterns(types, patterns);
    LLVMConversionTarget target(getContext());
    target.addLegalOp<ModuleOp>();
    ConversionConfig config;
    config.buildMaterializations = false;
    return applyFullConversion(getOperation(), target, std::move(patterns), config);
  }
};

} // namespace
} // namespace remx
