// What the shape rules and the lowerings of the linear-algebra ops agree on.
#include "dialects/mx/Ops.h"

using namespace mlir;

namespace remx::mx {

LogicalResult DecomposeOp::verify() {
  if (getNumResults() != countResults(getKind()))
    return emitError() << "must have " << countResults(getKind()) << " outputs";
  return success();
}

SmallVector<int64_t> TensorSolveOp::getPermutation(size_t rank) {
  auto axes = llvm::to_vector(llvm::seq(int64_t(rank)));
  for (int64_t axis : getLast()) {
    llvm::erase(axes, int64_t(wrapAxis(axis, rank)));
    axes.push_back(int64_t(wrapAxis(axis, rank)));
  }
  return axes;
}

size_t TensorSolveOp::countRowAxes(size_t rank, size_t sideRank) {
  // With as many axes in the side as in the matrix, NumPy gives the solution all of them.
  if (getSide())
    return sideRank < rank ? sideRank : std::min(sideRank - rank, rank);
  return std::min<size_t>(getSplit(), rank);
}

} // namespace remx::mx
