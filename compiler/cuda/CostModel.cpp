#include "compiler/cuda/CostModel.h"

#include <cmath>

namespace remx::cuda {
namespace {

constexpr std::array<BlockTile, 9> tiles{{{128, 64, 16, 8, 8, 128},
                                          {64, 64, 32, 8, 4, 256},
                                          {64, 32, 32, 8, 4, 256},
                                          {128, 16, 16, 4, 4, 128},
                                          {32, 32, 32, 4, 4, 256},
                                          {16, 16, 64, 4, 4, 256},
                                          {4, 64, 64, 4, 4, 256},
                                          {1, 64, 64, 1, 4, 256},
                                          {1, 16, 256, 1, 4, 256}}};

constexpr std::array<BlockTile, 5> warpTiles{{{128, 64, 16, 4, 8},
                                              {64, 64, 32, 4, 8},
                                              {128, 16, 16, 2, 4},
                                              {32, 32, 64, 4, 4},
                                              {16, 16, 128, 2, 4}}};

constexpr int64_t mostParts = 16;

// A large card, in cycles of one multiprocessor. These are estimates, not measurements.
constexpr double multiprocessors = 132, residentBlocks = 4;
constexpr double productsPerCycle = 128, tensorCoreGain = 3, floatsCopiedPerCycle = 6;
/// What a chunk takes even if nothing else is in its way.
constexpr double chunkCycles = 350;
/// For the kernel that adds up the parts.
constexpr double launchCycles = 3000, floatsAddedPerCycle = 400;

double cyclesFor(const ProductSizes &sizes, const Plan &plan) {
  const BlockTile &tile = plan.tile;
  auto count = [](int64_t extent, int64_t size) { return double(llvm::divideCeil(extent, size)); };
  double blocks = double(sizes.batch * plan.parts) * count(sizes.rows, tile.rows) *
                  count(sizes.columns, tile.columns);
  // A thread with fewer sums loads more factors for each.
  double overhead = 1.2 + 8.0 / double(tile.threadRows * tile.threadColumns);
  double rate = productsPerCycle * (tile.factors == Factors::F32 ? 1 : tensorCoreGain) / overhead;
  double busy = std::max(double(tile.rows * tile.columns * tile.depth) / rate,
                         double((tile.rows + tile.columns) * tile.depth) / floatsCopiedPerCycle);
  double perChunk = std::max(std::ceil(blocks / multiprocessors) * busy,
                             std::ceil(blocks / multiprocessors / residentBlocks) * chunkCycles);
  // Storing the sums counts as a chunk.
  double cycles = (count(sizes.depth / plan.parts, tile.depth) + 1) * perChunk;
  if (plan.parts > 1)
    cycles += launchCycles +
              double(plan.parts) * double(sizes.rows) * double(sizes.columns) / floatsAddedPerCycle;
  return cycles;
}

} // namespace

Plan bestPlan(const ProductSizes &sizes, int64_t divisible, Factors factors,
              const Forcing &forcing) {
  auto cycles = [&](const Plan &plan) { return cyclesFor(sizes, plan); };
  auto bestOf = [&](llvm::ArrayRef<BlockTile> candidates, Factors kind) {
    std::vector<Plan> whole, split;
    for (BlockTile tile : candidates) {
      tile.factors = kind;
      for (int64_t parts = 1; parts <= mostParts; ++parts)
        if (divisible % parts == 0)
          (parts == 1 ? whole : split).push_back({tile, parts});
    }
    Plan best = std::ranges::min(whole, {}, cycles);
    Plan other = split.empty() ? best : std::ranges::min(split, {}, cycles);
    return forcing.choose(Technique::SplitDepth, cycles(other) < cycles(best)) ? other : best;
  };
  Plan best = bestOf(tiles, Factors::F32);
  // A few rows only wait for their weights, whatever multiplies them.
  return factors == Factors::F32 || best.tile.rows < warpTiles.back().rows
             ? best
             : bestOf(warpTiles, factors);
}

} // namespace remx::cuda
