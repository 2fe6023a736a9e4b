// The verifiers of the ops with regions.
#include "dialects/mx/Ops.h"

using namespace mlir;

namespace remx::mx {
namespace {

LogicalResult verifyRegion(Region &region, size_t arguments, size_t results) {
  auto yield = dyn_cast<YieldOp>(region.front().back());
  if (yield && region.getNumArguments() == arguments && yield.getNumOperands() == results)
    return success();
  return emitError(region.getLoc())
         << "needs a subgraph with " << arguments << " inputs and " << results << " outputs";
}

LogicalResult verifyLoop(Region &step, size_t states) {
  Operation *loop = step.getParentOp();
  if (loop->getNumResults() < states)
    return emitError(loop->getLoc(), "needs an output for each state");
  return verifyRegion(step, loop->getNumOperands(), loop->getNumResults());
}

} // namespace

LogicalResult ForeachOp::verifyRegions() {
  if (getSequences().empty())
    return mlir::emitError(getLoc(), "needs a sequence to go through");
  return verifyLoop(getStep(), getStates().size());
}

LogicalResult WhileOp::verifyRegions() {
  if (getLimit() <= 0)
    return mlir::emitError(getLoc(), "attribute 'max_iterations' must be positive");
  return failure(failed(verifyRegion(getCondition(), getStates().size(), 1)) ||
                 failed(verifyLoop(getStep(), getStates().size())));
}

LogicalResult CondOp::verifyRegions() {
  return failure(failed(verifyRegion(getWhenTrue(), 0, getNumResults())) ||
                 failed(verifyRegion(getWhenFalse(), 0, getNumResults())));
}

} // namespace remx::mx
