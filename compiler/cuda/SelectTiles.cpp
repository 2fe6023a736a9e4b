// The GPU's counterpart of SelectAlgorithms.cpp. Its figures describe a large card in round
// numbers.
#include "compiler/Passes.h"
#include "compiler/Tiles.h"
#include "compiler/Windows.h"
#include "compiler/cuda/Tile.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/Layout.h"
#include "compiler/optimize/Packing.h"
#include "dialects/nn/Hints.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SELECTTILESPASS
#include "compiler/Passes.h.inc"

namespace {

using cuda::BlockTile;
using nn::Expr;
using nn::Indices;
using nn::Shape;

constexpr std::array<BlockTile, 8> tiles{{{128, 64, 16, 8},
                                          {64, 64, 16, 4},
                                          {128, 16, 16, 4},
                                          {32, 32, 32, 4},
                                          {16, 16, 64, 4},
                                          {4, 64, 64, 4},
                                          {4, 16, 256, 4},
                                          {1, 16, 256, 1}}};

struct Sizes {
  int64_t batch, rows, columns, depth;
};

double cyclesFor(const Sizes &sizes, const BlockTile &tile) {
  constexpr double multiprocessors = 100, blocksInEach = 3, memoryLatency = 500;
  constexpr double productsPerCycle = 128, sharedFloatsPerCycle = 64, cachedFloatsPerCycle = 8;
  auto count = [](int64_t extent, int64_t size) { return double(llvm::divideCeil(extent, size)); };
  double blocks =
      double(sizes.batch) * count(sizes.rows, tile.rows) * count(sizes.columns, tile.columns);
  auto products = double(tile.rows * tile.columns * tile.depth);
  double sharedFloats = products * (1.0 / double(tile.threadRows) + 1.0 / cuda::packLength);
  double busy = std::max(products / productsPerCycle, sharedFloats / sharedFloatsPerCycle) +
                double((tile.rows + tile.columns) * tile.depth) / cachedFloatsPerCycle;
  return (count(sizes.depth, tile.depth) + 1) *
         std::max(std::ceil(blocks / multiprocessors) * busy,
                  std::ceil(blocks / multiprocessors / blocksInEach) * memoryLatency);
}

template <typename Product>
void useBestTile(Product product, const Sizes &sizes) {
  product.setAlgorithm(nn::Algorithm::Direct);
  product.setTile(toWords(
      std::ranges::min(tiles, {}, [&](const BlockTile &tile) { return cyclesFor(sizes, tile); })));
}

Value packed(nn::ConvOp conv, const Shape &shape, function_ref<Shape(Indices)> source) {
  return pack(conv, shape,
              [&](nn::Body &body, Indices at) { return body.read(conv.getWeights(), source(at)); });
}

/// Consecutive threads then take consecutive filters, so the groups need not fill a tile.
void convolveByElement(nn::ConvOp conv) {
  Shape in = nn::shapeOf(conv.getInput());
  Shape plain = nn::shapeOf(conv.getWeights());
  Value weights = packed(conv, {plain[2], plain[3], plain[1], plain[0]},
                         [&](Indices at) { return Shape{at[3], at[2], at[0], at[1]}; });
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  nn::ComputeOp result = nn::compute(builder, conv.getType(), [&](nn::Body &body, Indices at) {
    Expr group = nn::floorDiv(at[1], nn::floorDiv(plain[0], int64_t(conv.getGroups())));
    Value sum = body.reduce(nn::Combiner::Add, {plain[2], plain[3], plain[1]}, [&](Indices tap) {
      Expr y = sourceOf(conv, 0, at[2], tap[0]);
      Expr x = sourceOf(conv, 1, at[3], tap[1]);
      auto term = [&] {
        Value pixel = body.read(conv.getInput(), {at[0], group * plain[1] + tap[2], y, x});
        return body.mul(pixel, body.read(weights, {tap[0], tap[1], tap[2], at[1]}));
      };
      return body.when({y, in[2] - 1 - y, x, in[3] - 1 - x}, term,
                       body.constant(0, builder.getF32Type()));
    });
    return conv.getBias() ? body.add(sum, body.read(conv.getBias(), at[1])) : sum;
  });
  conv.replaceAllUsesWith(result.getResult());
  conv.erase();
}

struct SelectTilesPass : impl::SelectTilesPassBase<SelectTilesPass> {
  void runOnOperation() override {
    nn::Hints typical(getOperation());
    DenseSet<Value> constants = findConstants(getOperation().front());
    for (auto conv : llvm::make_early_inc_range(getOperation().getOps<nn::ConvOp>()))
      select(conv, typical);
    for (auto matmul : getOperation().getOps<nn::MatmulOp>()) {
      Shape out = nn::shapeOf(matmul.getResult());
      Shape weights = nn::shapeOf(matmul.getWeights());
      if (constants.contains(matmul.getWeights()))
        requireOrder(matmul.getWeightsMutable(), rowMajor(weights.size()));
      ArrayRef<Expr> batch = ArrayRef(out).take_front(weights.size() - 2);
      useBestTile(matmul, {typical(nn::product(batch)),
                           typical(nn::product(ArrayRef(out).drop_front(batch.size()).drop_back())),
                           typical(out.back()), typical(weights.end()[-2])});
    }
  }

  static void select(nn::ConvOp conv, const nn::Hints &typical) {
    constexpr int64_t leastFilters = 8;
    auto groups = int64_t(conv.getGroups());
    Shape plain = nn::shapeOf(conv.getWeights());
    Shape out = nn::shapeOf(conv.getResult());
    int64_t filters = out[1].constantTerm() / groups;
    if (groups > 1 && filters < leastFilters)
      return convolveByElement(conv);
    // A few channels are read in whatever order the caller has them.
    if (typical(plain[1]) >= cuda::packLength)
      requireOrder(conv.getInputMutable(), channelsLast());
    conv.getWeightsMutable().assign(
        packed(conv, {groups, plain[2], plain[3], plain[1], filters},
               [&](Indices at) { return Shape{at[0] * filters + at[4], at[3], at[1], at[2]}; }));
    useBestTile(conv, {groups, typical(out[0] * out[2] * out[3]), filters,
                       typical(plain[1] * plain[2] * plain[3])});
  }
};

} // namespace
} // namespace remx
