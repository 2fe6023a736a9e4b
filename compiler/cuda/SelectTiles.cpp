// The GPU's counterpart of SelectAlgorithms.cpp. Its figures describe a large card in round
// numbers.
#include "compiler/Passes.h"
#include "compiler/Tiles.h"
#include "compiler/Windows.h"
#include "compiler/cuda/Tile.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/ElementTypes.h"
#include "compiler/optimize/Layout.h"
#include "compiler/optimize/Packing.h"
#include "dialects/nn/Hints.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SELECTTILESPASS
#include "compiler/Passes.h.inc"

namespace {

using cuda::BlockTile;
using cuda::Factors;
using cuda::factorsPerWord;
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

/// For tensor cores, with the depth in words.
constexpr std::array<BlockTile, 5> warpTiles{
    {{128, 64, 16, 8}, {64, 64, 16, 4}, {128, 16, 16, 2}, {32, 32, 32, 2}, {16, 16, 64, 2}}};

struct Sizes {
  int64_t batch, rows, columns, depth;
};

double cyclesFor(const Sizes &sizes, const BlockTile &tile) {
  constexpr double multiprocessors = 100, blocksInEach = 3, memoryLatency = 500;
  constexpr double sharedWordsPerCycle = 64, cachedFloatsPerCycle = 8;
  auto count = [](int64_t extent, int64_t size) { return double(llvm::divideCeil(extent, size)); };
  double blocks =
      double(sizes.batch) * count(sizes.rows, tile.rows) * count(sizes.columns, tile.columns);
  auto products = double(tile.rows * tile.columns * tile.depth);
  double sharedWords = products * (1.0 / double(tile.threadPacks) + 1.0 / cuda::packLength);
  double productsPerCycle = 128;
  if (tile.factors != Factors::F32) {
    auto perWord = double(factorsPerWord(tile.factors));
    productsPerCycle *= 4 * perWord;
    sharedWords = products * 2 / std::sqrt(128.0 * double(tile.threadPacks)) / perWord;
  }
  double busy = std::max(products / productsPerCycle, sharedWords / sharedWordsPerCycle) +
                double((tile.rows + tile.columns) * tile.depth) / cachedFloatsPerCycle;
  return (count(sizes.depth, tile.depth) + 1) *
         std::max(std::ceil(blocks / multiprocessors) * busy,
                  std::ceil(blocks / multiprocessors / blocksInEach) * memoryLatency);
}

BlockTile bestTile(const Sizes &sizes, Factors factors) {
  auto cycles = [&](const BlockTile &tile) { return cyclesFor(sizes, tile); };
  BlockTile best = std::ranges::min(tiles, {}, cycles);
  // A few rows only wait for their weights, whatever multiplies them.
  if (factors == Factors::F32 || best.rows < warpTiles.back().rows)
    return best;
  auto candidates = warpTiles;
  for (BlockTile &tile : candidates) {
    tile.depth *= factorsPerWord(factors);
    tile.factors = factors;
  }
  return std::ranges::min(candidates, {}, cycles);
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

/// Whether cuDNN, which pads both ends alike, gives a result of the same extents.
bool padsEvenly(nn::ConvOp conv) {
  return llvm::all_of(llvm::seq<size_t>(2), [&](size_t axis) {
    Expr room = nn::shapeOf(conv.getInput())[axis + 2] + 2 * conv.getPads()[axis] -
                (conv.getWindow()[axis] - 1) * conv.getDilations()[axis] - 1;
    return nn::floorDiv(room, conv.getStrides()[axis]) + 1 ==
           nn::shapeOf(conv.getResult())[axis + 2];
  });
}

/// Leaves the bias to a compute, which fuses with what follows.
template <typename Product>
void splitOffBias(Product product, size_t channelAxis) {
  if (!product.getBias())
    return;
  ImplicitLocOpBuilder builder(product.getLoc(), product.getContext());
  builder.setInsertionPointAfter(product);
  nn::ComputeOp sum = nn::compute(builder, product.getType(), [&](nn::Body &body, Indices at) {
    return body.add(body.read(product, at), body.read(product.getBias(), at[channelAxis]));
  });
  product.getResult().replaceUsesWithIf(
      sum, [&](OpOperand &use) { return !sum->isAncestor(use.getOwner()); });
  product.getBiasMutable().clear();
}

struct SelectTilesPass : impl::SelectTilesPassBase<SelectTilesPass> {
  using Base::Base;

  void runOnOperation() override {
    nn::Hints typical(getOperation());
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(getOperation().front())))
      llvm::TypeSwitch<Operation *>(op).Case<nn::ConvOp, nn::MatmulOp>([](auto product) {
        if (product.isInteger())
          multiplyInFloats(product);
      });
    DenseSet<Value> constants = findConstants(getOperation().front());
    for (auto conv : llvm::make_early_inc_range(getOperation().getOps<nn::ConvOp>()))
      select(conv, typical);
    for (auto matmul : getOperation().getOps<nn::MatmulOp>())
      select(matmul, typical, constants.contains(matmul.getWeights()));
  }

  void select(nn::MatmulOp matmul, const nn::Hints &typical, bool hasConstantWeights) {
    Shape out = nn::shapeOf(matmul.getResult());
    Shape weights = nn::shapeOf(matmul.getWeights());
    const Expr &depth = weights.end()[-2];
    if (callsLibraries && depth.asConstant() > 0)
      return useLibrary(matmul, rowMajor(out.size()), rowMajor(weights.size()));
    if (hasConstantWeights)
      requireOrder(matmul.getWeightsMutable(), rowMajor(weights.size()));
    ArrayRef<Expr> batch = ArrayRef(out).take_front(weights.size() - 2);
    useTiles(matmul, {typical(nn::product(batch)),
                      typical(nn::product(ArrayRef(out).drop_front(batch.size()).drop_back())),
                      typical(out.back()), typical(depth)});
  }

  void select(nn::ConvOp conv, const nn::Hints &typical) {
    constexpr int64_t leastFilters = 8;
    auto groups = int64_t(conv.getGroups());
    Shape plain = nn::shapeOf(conv.getWeights());
    Shape out = nn::shapeOf(conv.getResult());
    int64_t filters = out[1].constantTerm() / groups;
    if (groups > 1 && filters < leastFilters)
      return convolveByElement(conv);
    if (callsLibraries && plain[1] != 0 && padsEvenly(conv)) {
      // Only a row-major tensor can be stored, so the op gets a view of one.
      Value stored = packed(conv, {plain[0], plain[2], plain[3], plain[1]},
                            [](Indices at) { return Shape{at[0], at[3], at[1], at[2]}; });
      ImplicitLocOpBuilder builder(conv.getLoc(), conv);
      conv.getWeightsMutable().assign(nn::transpose(builder, stored, {0, 3, 1, 2}));
      return useLibrary(conv, channelsLast(), channelsLast());
    }
    // A few channels are read in whatever order the caller has them.
    if (typical(plain[1]) >= cuda::packLength)
      requireOrder(conv.getInputMutable(), channelsLast());
    conv.getWeightsMutable().assign(
        packed(conv, {groups, plain[2], plain[3], plain[1], filters},
               [&](Indices at) { return Shape{at[0] * filters + at[4], at[3], at[1], at[2]}; }));
    useTiles(conv, {groups, typical(out[0] * out[2] * out[3]), filters,
                    typical(plain[1] * plain[2] * plain[3])});
  }

  template <typename Product>
  void useTiles(Product product, const Sizes &sizes) {
    product.setAlgorithm(nn::Algorithm::Direct);
    product.setTile(toWords(bestTile(sizes, cuda::factorsFor(precision))));
  }

  template <typename Product>
  void useLibrary(Product product, const Order &inputOrder, const Order &weightOrder) {
    product.setAlgorithm(nn::Algorithm::Library);
    product.setTile(int64_t(cuda::factorsFor(precision)));
    requireOrder(product.getInputMutable(), inputOrder, /*dense=*/true);
    requireOrder(product.getWeightsMutable(), weightOrder, /*dense=*/true);
    splitOffBias(product, inputOrder.back());
  }
};

} // namespace
} // namespace remx
