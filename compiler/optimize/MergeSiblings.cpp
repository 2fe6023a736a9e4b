// A convolution with few filters spends its time reading and transforming its input, and leaves
// vectors part empty. Where others apply the same window to the same input, as the heads of a
// detector do, one convolution computes all their filters and each takes a view of its own.
#include "compiler/Passes.h"
#include "compiler/Target.h"
#include "compiler/optimize/Constants.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Compute.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_MERGESIBLINGSPASS
#include "compiler/Passes.h.inc"

namespace {

int64_t filtersOf(nn::ConvOp conv) { return conv.getType().getDimSize(1); }

bool hasSameWindows(nn::ConvOp a, nn::ConvOp b) {
  return a.getInput() == b.getInput() && a.getWindow() == b.getWindow() &&
         a.getStrides() == b.getStrides() && a.getDilations() == b.getDilations() &&
         a.getPads() == b.getPads() && a.getPaddedExtent(0) == b.getPaddedExtent(0) &&
         a.getPaddedExtent(1) == b.getPaddedExtent(1);
}

/// Whether its result is only moved about, so that it has no epilogue or place to lose.
bool isOnlyRearranged(nn::ConvOp conv) {
  return llvm::all_of(conv->getUsers(), [](Operation *user) {
    auto reader = dyn_cast<nn::ComputeOp>(user->getParentOp());
    return reader && nn::soleRead(reader);
  });
}

/// Moves the constant ops that `tensor` needs to before `point`.
void hoistConstant(Value tensor, Operation *point) {
  Operation *op = tensor ? tensor.getDefiningOp() : nullptr;
  if (!op || op->isBeforeInBlock(point))
    return;
  for (Value source : tensorsUsedBy(op))
    hoistConstant(source, point);
  op->moveBefore(point);
}

void merge(ArrayRef<nn::ConvOp> siblings) {
  nn::ConvOp first = siblings.front();
  ImplicitLocOpBuilder builder(first.getLoc(), first);
  Type f32 = builder.getF32Type();
  SmallVector<Value> weights;
  SmallVector<Value> biases;
  int64_t filters = 0;
  for (nn::ConvOp conv : siblings) {
    hoistConstant(conv.getWeights(), first);
    hoistConstant(conv.getBias(), first);
    weights.push_back(conv.getWeights());
    biases.push_back(conv.getBias());
    if (!biases.back())
      biases.back() =
          nn::compute(builder, nn::tensorType({filtersOf(conv)}, f32),
                      [&](nn::Body &body, nn::Indices) { return body.constant(0, f32); });
    filters += filtersOf(conv);
    builder.setLoc(builder.getFusedLoc({builder.getLoc(), conv.getLoc()}));
  }

  auto widened = [&](Value tensor, size_t axis) {
    nn::Shape shape = nn::shapeOf(tensor);
    shape[axis] = filters;
    return nn::tensorType(shape, f32);
  };
  auto join = [&](ArrayRef<Value> parts) -> Value {
    return builder.create<nn::ConcatOp>(widened(parts.front(), 0), parts, 0, DenseI64ArrayAttr(),
                                        false);
  };
  Value allWeights = join(weights);
  Value merged = builder.create<nn::ConvOp>(widened(first, 1), first.getInput(), allWeights,
                                            join(biases), first.getWindow(), first.getStrides(),
                                            first.getDilations(), first.getPads(), 1);
  int64_t start = 0;
  for (nn::ConvOp conv : siblings) {
    builder.setLoc(conv.getLoc());
    conv.replaceAllUsesWith(nn::gather(builder, merged, nn::shapeOf(conv), [&](nn::Indices at) {
      return nn::Shape{at[0], at[1] + start, at[2], at[3]};
    }));
    start += filtersOf(conv);
  }
  for (nn::ConvOp conv : siblings)
    conv.erase();
}

struct MergeSiblingsPass : impl::MergeSiblingsPassBase<MergeSiblingsPass> {
  void runOnOperation() override {
    int64_t thin = 2 * Target::of(getOperation()).lanes;
    DenseSet<Value> constants = findConstants(getOperation().front());
    llvm::MapVector<Value, SmallVector<nn::ConvOp>> readers;
    for (nn::ConvOp conv : getOperation().getOps<nn::ConvOp>())
      if (conv.getGroups() == 1 && !conv.isInteger() && constants.contains(conv.getWeights()) &&
          (!conv.getBias() || constants.contains(conv.getBias())) &&
          (filtersOf(conv) <= thin || isOnlyRearranged(conv)))
        readers[conv.getInput()].push_back(conv);

    for (auto &[input, remaining] : readers)
      while (!remaining.empty()) {
        nn::ConvOp first = remaining.front();
        auto *end = std::stable_partition(remaining.begin(), remaining.end(), [&](nn::ConvOp conv) {
          return hasSameWindows(first, conv);
        });
        ArrayRef siblings(remaining.begin(), end);
        if (siblings.size() > 1 &&
            llvm::any_of(siblings, [&](nn::ConvOp conv) { return filtersOf(conv) <= thin; }))
          merge(siblings);
        remaining.erase(remaining.begin(), end);
      }
  }
};

} // namespace
} // namespace remx
