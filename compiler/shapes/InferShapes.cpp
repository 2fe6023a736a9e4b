// mx-infer-shapes: sweeps over the function once, or twice if some op leaves its shape open. The
// first sweep then solves for those shapes, and the second checks and guards everything as usual.
#include "compiler/Passes.h"
#include "compiler/shapes/Rules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx {

#define GEN_PASS_DEF_INFERSHAPESPASS
#include "compiler/Passes.h.inc"

namespace shapes {

void inferBlock(Inference &in, Block &block) {
  for (Operation &op : block)
    in.apply(&op, [&] {
      if (mx::visit(&op, [&](auto typed) { infer(in, typed); }))
        return;
      for (Value result : op.getResults())
        in.define(result, nn::shapeOf(result), getElementTypeOrSelf(result));
    });
}

namespace {

Inference sweep(func::FuncOp function, OpenShapes &open) {
  Inference in(function, open);
  inferBlock(in, function.front());
  return in;
}

LogicalResult checkSolved(const OpenShapes &open) {
  LogicalResult result = success();
  auto isOpen = [&](const Expr &extent) {
    return Unknowns::occurIn(open.unknowns.resolve(extent));
  };
  for (const auto &[value, shape] : open.shapes)
    if (!shape || llvm::any_of(*shape, isOpen))
      result = emitError(value.getLoc(), "its shape is left open, and no consumer decides it");
  return result;
}

struct InferShapes : impl::InferShapesPassBase<InferShapes> {
  void runOnOperation() override {
    if (getOperation().isExternal())
      return;
    OpenShapes open;
    Inference first = sweep(getOperation(), open);
    bool isSolved = !first.hasFailed() && succeeded(checkSolved(open));
    Inference last =
        isSolved && !open.shapes.empty() ? sweep(getOperation(), open) : std::move(first);
    if (isSolved && !last.hasFailed())
      return last.commit();
    last.assignTypes();
    signalPassFailure();
  }
};

} // namespace
} // namespace shapes
} // namespace remx
