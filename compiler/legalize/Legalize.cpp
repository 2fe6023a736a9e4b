// mx-legalize: replaces each mx op, in order, by what its lowering builds.
#include "compiler/Passes.h"
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx {

#define GEN_PASS_DEF_LEGALIZEPASS
#include "compiler/Passes.h.inc"

namespace legalize {
namespace {

LogicalResult checkTypes(func::FuncOp function) {
  LogicalResult result = success();
  for (Operation &op : function.getOps()) {
    if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<mx::UnknownType>))
      return emitError(op.getLoc(), "has no shape yet; run mx-infer-shapes first");
    if (isa<mx::WeightOp>(op) && !cast<TensorType>(op.getResult(0).getType()).hasStaticShape())
      result = emitError(op.getLoc(), "a weight needs a fixed shape, not ")
               << nn::str(shapeOf(op.getResult(0)));
  }
  return result;
}

struct Legalize : impl::LegalizePassBase<Legalize> {
  void runOnOperation() override {
    if (failed(checkTypes(getOperation())))
      return signalPassFailure();
    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps())) {
      Builder b(op.getLoc(), &op);
      Values values;
      if (!mx::visit(&op, [&](auto typed) { values = Values{lower(b, typed)}; }))
        continue;
      for (auto [result, value] : llvm::zip_equal(op.getResults(), values))
        if (value)
          result.replaceAllUsesWith(value);
      op.erase();
    }
  }
};

} // namespace
} // namespace legalize
} // namespace remx
