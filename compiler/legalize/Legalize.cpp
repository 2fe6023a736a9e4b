// mx-legalize: replaces each mx op, in order, by what its lowering builds.
#include "compiler/Passes.h"
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx {

#define GEN_PASS_DEF_LEGALIZEPASS
#include "compiler/Passes.h.inc"

namespace legalize {
namespace {

bool isEmpty(Type tensor) { return llvm::is_contained(cast<ShapedType>(tensor).getShape(), 0); }

LogicalResult checkTypes(func::FuncOp function) {
  LogicalResult result = success();
  for (Operation &op : function.getOps()) {
    if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<mx::UnknownType>))
      return emitError(op.getLoc(), "has no shape yet; run mx-infer-shapes first");
    if (isa<mx::WeightOp>(op) && !cast<TensorType>(op.getResult(0).getType()).hasStaticShape())
      result = emitError(op.getLoc(), "a weight needs a fixed shape, not ")
               << nn::str(shapeOf(op.getResult(0)));
    if (isa<mx::ConvolutionOp, mx::DeconvolutionOp, mx::RnnOp>(op) &&
        llvm::any_of(op.getOperandTypes(), isEmpty) && !llvm::all_of(op.getResultTypes(), isEmpty))
      result = emitError(op.getLoc(), "cannot make elements from an empty input");
  }
  return result;
}

/// Null unless `op` has no elements to compute, which lowerings then need not allow for.
Value replaceIfEmpty(Builder &b, Operation &op) {
  if (op.getNumResults() != 1 || !isa<mx::MXDialect>(op.getDialect()))
    return nullptr;
  auto type = cast<ShapedType>(op.getResult(0).getType());
  bool definesSymbol = isa<mx::BooleanMaskOp, mx::TakeOp>(op) && !type.hasStaticShape();
  if (!isEmpty(type) || definesSymbol)
    return nullptr;
  return compute(b, type, [&](Element &e, Indices) { return e.constant(0, workingType(type)); });
}

LogicalResult lowerFunction(func::FuncOp function) {
  if (failed(checkTypes(function)))
    return failure();
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    Builder b(op.getLoc(), &op);
    Values values;
    if (Value nothing = replaceIfEmpty(b, op))
      values = {nothing};
    else if (!mx::visit(&op, [&](auto typed) { values = Values{lower(b, typed)}; }))
      continue;
    for (auto [result, value] : llvm::zip_equal(op.getResults(), values))
      if (value)
        result.replaceAllUsesWith(value);
    op.erase();
  }
  return success();
}

struct Legalize : impl::LegalizePassBase<Legalize> {
  void runOnOperation() override {
    // The bodies of loops and branches join the end of the module, and have their turn.
    for (Operation &op : *getOperation().getBody())
      if (auto function = dyn_cast<func::FuncOp>(op); function && failed(lowerFunction(function)))
        signalPassFailure();
  }
};

} // namespace
} // namespace legalize
} // namespace remx
