// A 1x1 convolution mixes channels and an average pool mixes pixels. Both are linear, so they can
// run in either order: the pool goes first if it leaves fewer pixels to convolve, and last if the
// convolution leaves it fewer channels.
#include "compiler/Passes.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Compute.h"
#include "dialects/nn/Hints.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_COMMUTEPOOLINGPASS
#include "compiler/Passes.h.inc"

namespace {

/// The read of a compute that takes the same weighted sum of pixels in every channel; or null.
nn::ReadOp matchLinearPool(nn::ComputeOp pool) {
  SmallVector<nn::ReadOp> reads = pool ? nn::readsOf(pool) : SmallVector<nn::ReadOp>();
  if (reads.size() != 1 || pool.getType().getRank() != 4 || !nn::hasReduction(pool) ||
      !pool.getType().getElementType().isF32())
    return {};
  nn::ReadOp read = reads[0];
  if (read.getIndices().size() != 4 || read.getIndices()[1].asIndex() != 1 ||
      nn::shapeOf(read.getTensor())[1] != nn::shapeOf(pool.getResult())[1])
    return {};
  int64_t channelUses = 0;
  pool.walk([&](Operation *op) {
    channelUses +=
        llvm::count_if(nn::exprsOf(op), [](const nn::Expr &x) { return x.usesIndex(1); });
  });

  // From the read to the result there may be only sums, and factors that are not data.
  Value value = read;
  while (channelUses == 1 && value.hasOneUse()) {
    Operation *user = *value.user_begin();
    if (isa<nn::YieldOp>(user))
      user = user->getParentOp();
    if (user == pool)
      return read;
    auto reduce = dyn_cast<nn::ReduceOp>(user);
    if (!(reduce && reduce.getCombiner() == nn::Combiner::Add) && !isa<arith::MulFOp>(user) &&
        !(isa<arith::DivFOp>(user) && user->getOperand(0) == value))
      break;
    value = user->getResult(0);
  }
  return {};
}

/// Gives `tensor` its own shape with the channels of `like`.
void takeChannels(Value tensor, Value like) {
  nn::Shape shape = nn::shapeOf(tensor);
  shape[1] = nn::shapeOf(like)[1];
  tensor.setType(nn::tensorType(shape, Float32Type::get(tensor.getContext())));
}

void poolFirst(nn::ConvOp conv, nn::ComputeOp pool, nn::ReadOp read) {
  conv->moveAfter(pool);
  conv.getResult().setType(pool.getType());
  pool.replaceAllUsesWith(conv.getResult());
  read.getTensorMutable().assign(conv.getInput());
  takeChannels(pool, conv.getInput());
  conv.getInputMutable().assign(pool);
}

void poolLast(nn::ComputeOp pool, nn::ReadOp read, nn::ConvOp conv) {
  pool->moveAfter(conv);
  pool.getResult().setType(conv.getType());
  conv.replaceAllUsesWith(pool.getResult());
  conv.getInputMutable().assign(read.getTensor());
  conv.getResult().setType(read.getTensor().getType());
  takeChannels(conv, pool);
  read.getTensorMutable().assign(conv);

  // The weights of a padded window do not add up to 1, so the bias stays after it.
  if (Value bias = conv.getBias()) {
    conv.getBiasMutable().clear();
    Operation *yield = pool.getBody()->getTerminator();
    ImplicitLocOpBuilder builder(conv.getLoc(), yield);
    nn::Body body(builder, nn::indexCount(pool));
    yield->setOperand(0, body.add(pool.getYielded(), body.read(bias, nn::Expr::index(1))));
  }
}

struct CommutePoolingPass : impl::CommutePoolingPassBase<CommutePoolingPass> {
  void runOnOperation() override {
    nn::Hints typical(getOperation());
    for (nn::ComputeOp pool : llvm::to_vector(getOperation().getOps<nn::ComputeOp>())) {
      nn::ReadOp read = matchLinearPool(pool);
      if (!read)
        continue;
      bool shrinks = typical.elements(pool) < typical.elements(read.getTensor());
      auto before = read.getTensor().getDefiningOp<nn::ConvOp>();
      auto after = pool->hasOneUse() ? dyn_cast<nn::ConvOp>(*pool->user_begin()) : nn::ConvOp();
      if (shrinks && before && before.isPointwise() && before->hasOneUse() && !before.getBias())
        poolFirst(before, pool, read);
      else if (!shrinks && after && after.isPointwise() && after.getInput() == pool &&
               typical.elements(after) < typical.elements(pool))
        poolLast(pool, read, after);
    }
  }
};

} // namespace
} // namespace remx
