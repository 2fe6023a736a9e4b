#include "compiler/cpu/Staged.h"

#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx::cpu {

StagedGenerator::StagedGenerator(Kernel &kernel, const Product &product, const Microkernel &micro,
                                 int64_t stagedBytes, int64_t weightBytes)
    : kernel(kernel), product(product), tile(product.tile.registers), micro(micro),
      prologue(isChained(product.input) ? nullptr : product.input.getDefiningOp<nn::ComputeOp>()),
      tiles(product.tiles()), depth(product.depth.constantTerm()),
      panels(nn::ceilDiv(product.columns, micro.panelWidth()).constantTerm()),
      streamed(isStreamed(weightBytes)),
      blockTiles(chooseBlockTiles(stagedBytes * depth * product.taps())) {}

void StagedGenerator::generate(const char *algorithm, int64_t steps) {
  kernel.launch.algorithm = algorithm;
  kernel.launch.cycles =
      nn::product(product.batch) * tiles * product.groups * panels * (micro.cycles(steps) + 30);
  // With few rows the weights are most of the traffic, so threads share those out instead, and
  // each stages every row.
  if (streamed && panels > 1 && !kernel.inChain && kernel.typical(tiles) * tile.rows < 96) {
    kernel.forItems(nn::ceilDiv(tiles, blockTiles), panels,
                    [&](const Shape &at, const Expr &first, const Expr &last) {
                      multiplyBlock(at[0] * blockTiles, tiles, first, last);
                    });
    return;
  }
  kernel.forItems(product.batch, tiles, [&](const Shape &at, const Expr &first, const Expr &last) {
    image = at;
    kernel.loop(
        first, last, [&](const Expr &start) { multiplyBlock(start, last, 0, panels); }, blockTiles);
  });
}

/// Weights that would fit in L2 still have to get there, which few rows do not make up for.
bool StagedGenerator::isStreamed(int64_t weightBytes) const {
  int64_t bytes =
      product.groups * panels * micro.panelWidth() * depth * product.taps() * weightBytes;
  bool fewRows = !kernel.inChain && kernel.typical(tiles) * tile.rows < 300;
  return bytes > kernel.target.l2Bytes / (fewRows ? 16 : 2);
}

/// With the weights in L2, a block stays in L1. Otherwise it must pay for streaming them.
int64_t StagedGenerator::chooseBlockTiles(int64_t rowBytes) const {
  constexpr int64_t l1Bytes = 16384;
  int64_t blockRows = streamed
                          ? std::clamp<int64_t>(kernel.target.l2Bytes * 2 / 5 / rowBytes, 48, 128)
                          : std::min<int64_t>(l1Bytes / rowBytes, 32);
  auto most = std::max<int64_t>(1, (blockRows + tile.rows / 2) / tile.rows);
  int64_t count = std::max<int64_t>(1, kernel.typical(tiles));
  return int64_t(llvm::divideCeil(count, llvm::divideCeil(count, most)));
}

void StagedGenerator::multiplyBlock(const Expr &start, const Expr &limit, const Expr &firstPanel,
                                    const Expr &lastPanel) {
  Expr count = blockTiles == 1 ? 1 : kernel.let(nn::min(limit - start, blockTiles));
  kernel.loop(0, product.groups, [&](const Expr &current) {
    group = current;
    kernel.loop(0, count, [&](const Expr &slot) { stageTile(start + slot, slot); });
    kernel.loop(firstPanel, lastPanel,
                [&](const Expr &panel) { multiplyPanel(start, count, panel); });
  });
}

void StagedGenerator::gatherRows(ArrayRef<Shape> positions, const Values &targets, Type element,
                                 int64_t tapLength, function_ref<Value(Value)> convert) {
  Type stored = nn::scalarTypeOf(product.input.getType());
  auto evaluatePrologue = [&](const Shape &position, const Expr &channel, const Lanes &lanes) {
    Formula formula(kernel, prologue,
                    product.inputIndices(position, {0, 0}, group * depth + channel));
    return lanes.spread(Element(kernel, formula).finish(lanes));
  };
  // A prologue works on floats, and several vectors of those would overflow the registers.
  int64_t width = kernel.target.lanes * 32 / element.getIntOrFloatBitWidth();
  if (prologue)
    width = std::min<int64_t>(width, 16);
  kernel.loop(0, product.window[0], [&](const Expr &y) {
    kernel.loop(0, product.window[1], [&](const Expr &x) {
      Values sources = prologue ? Values() : product.rowPointers(positions, {y, x}, group * depth);
      forEachVector(kernel, depth, width, [&](const Expr &channel, const Lanes &lanes) {
        Values values;
        for (auto [row, position] : llvm::enumerate(positions))
          values.push_back(convert(prologue ? evaluatePrologue(position, channel, lanes)
                                            : lanes.load({sources[row], stored}, channel)));
        for (auto [value, target] : llvm::zip(values, targets))
          lanes.store(value, {target, element}, (y * product.window[1] + x) * tapLength + channel);
      });
    });
  });
}

void StagedGenerator::prefetchTile(const Expr &number, const Expr &panel) {
  SmallVector<Shape> positions = product.rowPositions(image, number);
  product.prefetchOutput(positions, group * product.columns + panel * micro.panelWidth(),
                         micro.panelWidth());

  Value source = prologue ? Value() : product.input;
  for (nn::ReadOp read : prologue ? nn::readsOf(prologue) : SmallVector<nn::ReadOp>())
    if (nn::isIdentity(read))
      source = read.getTensor();
  constexpr int64_t maxShare = 256;
  auto share = int64_t(llvm::alignTo(llvm::divideCeil(depth, panels), 16));
  if (!source || product.taps() > 1 || share > maxShare || !product.isFarFromCache(source))
    return;
  const Array &array = kernel.arrayOf(source);
  for (const Shape &position : positions)
    prefetchElements(
        kernel, array,
        array.offsetOf(product.inputIndices(position, {0, 0}, group * depth + panel * share)),
        share);
}

} // namespace remx::cpu
