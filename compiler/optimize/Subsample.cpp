// If every reader of a tensor takes only each g-th position of an axis, only those are computed.
// Going from last to first carries the saving up through a whole chain: in a residual network, from
// a strided 1x1 convolution through the sum before it and into the convolutions before that.
#include "compiler/Passes.h"
#include "dialects/nn/Bodies.h"

#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SUBSAMPLEPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Expr;

constexpr size_t firstSpatialAxis = 2;

/// A number that divides every position on `axis` that `use` reads. Zero if it reads only the
/// first.
int64_t spacingOf(OpOperand &use, size_t axis) {
  if (auto read = dyn_cast<nn::ReadOp>(use.getOwner())) {
    int64_t spacing = 0;
    for (const nn::Term &term : read.getIndices()[axis].terms())
      spacing = std::gcd(spacing, term.coefficient);
    return spacing;
  }
  auto conv = dyn_cast<nn::ConvOp>(use.getOwner());
  if (!conv || &use != &conv.getInputMutable() || axis < firstSpatialAxis)
    return 1;
  axis -= firstSpatialAxis;
  return conv.getWindow()[axis] == 1 && conv.getPads()[axis] == 0 ? conv.getStrides()[axis] : 1;
}

void setStride(nn::ConvOp conv, size_t axis, llvm::function_ref<int64_t(int64_t)> change) {
  SmallVector<int64_t> strides(conv.getStrides());
  strides[axis - firstSpatialAxis] = change(strides[axis - firstSpatialAxis]);
  conv.setStrides(strides);
}

void subsample(Operation *producer, size_t axis, int64_t spacing) {
  Value tensor = producer->getResult(0);
  nn::Shape shape = nn::shapeOf(tensor);
  shape[axis] = nn::ceilDiv(shape[axis], spacing);
  tensor.setType(nn::tensorType(shape, getElementTypeOrSelf(tensor)));

  if (auto conv = dyn_cast<nn::ConvOp>(producer))
    setStride(conv, axis, [&](int64_t stride) { return stride * spacing; });
  producer->walk([&](Operation *op) {
    nn::mapExprs(op,
                 [&](const Expr &x) { return x.replaceIndex(axis, Expr::index(axis) * spacing); });
  });

  for (Operation *user : tensor.getUsers()) {
    if (auto conv = dyn_cast<nn::ConvOp>(user)) {
      setStride(conv, axis, [&](int64_t stride) { return stride / spacing; });
      continue;
    }
    nn::Shape indices = nn::exprsOf(user);
    indices[axis] = nn::floorDiv(indices[axis], spacing);
    cast<nn::ReadOp>(user).setIndices(indices);
  }
}

struct SubsamplePass : impl::SubsamplePassBase<SubsamplePass> {
  void runOnOperation() override {
    for (Operation &op : llvm::reverse(getOperation().front())) {
      if (!isa<nn::ConvOp, nn::ComputeOp>(op))
        continue;
      size_t rank = nn::shapeOf(op.getResult(0)).size();
      for (size_t axis = isa<nn::ConvOp>(op) ? firstSpatialAxis : 0; axis < rank; ++axis) {
        int64_t spacing = 0;
        for (OpOperand &use : op.getUses())
          spacing = std::gcd(spacing, spacingOf(use, axis));
        if (spacing > 1)
          subsample(&op, axis, spacing);
      }
    }
  }
};

} // namespace
} // namespace remx
