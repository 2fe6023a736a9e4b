// A product keeps a block of whole rows in the cache while its weights stream past. Very long rows
// make that block too small to pay for the stream, so such a product becomes a sum of shorter ones.
#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/Target.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/Splitting.h"
#include "dialects/nn/Hints.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SPLITDEPTHPASS
#include "compiler/Passes.h.inc"

namespace {

/// Enough rows to hide the stream, in a block that takes two fifths of the cache.
constexpr int64_t blockRows = 100;

struct SplitDepthPass : impl::SplitDepthPassBase<SplitDepthPass> {
  void runOnOperation() override {
    nn::Hints typical(getOperation());
    Forcing forcing(getOperation());
    int64_t cacheBytes = Target::of(getOperation()).l2Bytes;
    int64_t longest = cacheBytes * 2 / 5 / (4 * blockRows);
    DenseSet<Value> constants = findConstants(getOperation().front());
    auto consider = [&](auto product, size_t inputAxis) {
      std::optional<int64_t> depth = nn::shapeOf(product.getInput())[inputAxis].asConstant();
      if (!depth || product.isInteger() || !constants.contains(product.getWeights()))
        return;
      bool pays = 2 * *depth > 3 * longest &&
                  typical.elements(product.getInput()) >= blockRows * *depth &&
                  4 * typical.elements(product.getWeights()) > cacheBytes;
      if (forcing.choose(Technique::SplitDepth, pays))
        splitDepth(product, std::max<int64_t>(int64_t(llvm::divideCeil(*depth, longest)), 2));
    };
    for (Operation &op : llvm::make_early_inc_range(getOperation().front())) {
      if (auto conv = dyn_cast<nn::ConvOp>(op); conv && conv.isPointwise() && conv.getGroups() == 1)
        consider(conv, 1);
      else if (auto matmul = dyn_cast<nn::MatmulOp>(op))
        consider(matmul, nn::shapeOf(matmul.getInput()).size() - 1);
    }
  }
};

} // namespace
} // namespace remx
