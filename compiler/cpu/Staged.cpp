// A product by the paired method, whose rows are first staged in scratch memory. A window's taps
// are gathered into its row on the way, and a fused prologue is applied.
//
//   for each block of row tiles
//     stage and scale its rows
//     for each panel of columns
//       for each chunk of steps        the chunk's weights stay in L2, and the next are prefetched
//         for each tile of the block
#include "compiler/cpu/Paired.h"
#include "compiler/cpu/Product.h"
#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class StagedGenerator {
public:
  StagedGenerator(Kernel &kernel, const Product &product)
      : kernel(kernel), product(product), tile(product.tile.registers), micro(kernel, tile),
        prologue(isChained(product.input) ? nullptr : product.input.getDefiningOp<nn::ComputeOp>()),
        tiles(product.tiles()), panels(nn::shapeOf(product.weights)[0].constantTerm()),
        rowBytes(4 * product.depth.constantTerm() * product.taps()), streamed(isStreamed()),
        blockTiles(chooseBlockTiles()),
        rows(kernel, tile, blockTiles * tile.rows, product.weights, product.depthScales),
        chunk(product.tile.chunk ? product.tile.chunk : rows.steps()),
        chunks(rows.steps() / chunk) {
    if (chunks != 1)
      partialSums = kernel.allocateScratch(blockTiles * micro.floats());
  }

  void generate() {
    kernel.launch.algorithm = "paired";
    kernel.launch.cycles =
        nn::product(product.batch) * tiles * panels * (micro.cycles(2 * rows.steps()) + 30);
    // With few rows the weights are most of the traffic, so threads share those out instead, and
    // each stages every row.
    if (streamed && !kernel.inChain && kernel.typical(tiles) * tile.rows < 96) {
      kernel.forItems(nn::ceilDiv(tiles, blockTiles), panels,
                      [&](const Shape &at, const Expr &first, const Expr &last) {
                        multiplyBlock(at[0] * blockTiles, tiles, first, last);
                      });
      return;
    }
    kernel.forItems(
        product.batch, tiles, [&](const Shape &at, const Expr &first, const Expr &last) {
          image = at;
          kernel.loop(
              first, last, [&](const Expr &start) { multiplyBlock(start, last, 0, panels); },
              blockTiles);
        });
  }

private:
  /// Weights that would fit in L2 still have to get there, which few rows do not make up for.
  bool isStreamed() const {
    int64_t bytes = panels * micro.panelWidth() * rowBytes;
    bool fewRows = !kernel.inChain && kernel.typical(tiles) * tile.rows < 300;
    return bytes > kernel.target.l2Bytes / (fewRows ? 16 : 2);
  }

  /// With the weights in L2, a block stays in L1. Otherwise it must pay for streaming them.
  int64_t chooseBlockTiles() const {
    constexpr int64_t l1Bytes = 16384;
    int64_t blockRows = streamed
                            ? std::clamp<int64_t>(kernel.target.l2Bytes * 2 / 5 / rowBytes, 48, 128)
                            : std::min<int64_t>(l1Bytes / rowBytes, 32);
    auto most = std::max<int64_t>(1, (blockRows + tile.rows / 2) / tile.rows);
    int64_t count = std::max<int64_t>(1, kernel.typical(tiles));
    return int64_t(llvm::divideCeil(count, llvm::divideCeil(count, most)));
  }

  void multiplyBlock(const Expr &start, const Expr &limit, const Expr &firstPanel,
                     const Expr &lastPanel) {
    Expr count = blockTiles == 1 ? 1 : kernel.let(nn::min(limit - start, blockTiles));
    kernel.loop(0, count, [&](const Expr &slot) { stageTile(start + slot, slot); });
    kernel.loop(firstPanel, lastPanel, [&](const Expr &panel) {
      kernel.loop(0, chunks, [&](const Expr &part) {
        kernel.loop(0, count,
                    [&](const Expr &slot) { multiplyTile(start + slot, slot, panel, part); });
      });
    });
  }

  void stageTile(const Expr &number, const Expr &slot) {
    SmallVector<Shape> positions = product.rowPositions(image, number);
    if (product.taps() == 1 && !prologue)
      return rows.stage(slot, product.rowPointers(positions, {0, 0}, 0));

    Values staged;
    for (int64_t row = 0; row < tile.rows; ++row)
      staged.push_back(rows.rowAddress(0, slot * tile.rows + row));
    kernel.loop(0, product.window[0], [&](const Expr &y) {
      kernel.loop(0, product.window[1], [&](const Expr &x) {
        Values sources = prologue ? Values() : product.rowPointers(positions, {y, x}, 0);
        auto copy = [&](const Expr &channel, const Lanes &lanes) {
          Values values;
          for (auto [row, position] : llvm::enumerate(positions))
            values.push_back(prologue ? evaluatePrologue(position, channel, lanes)
                                      : lanes.load({sources[row], kernel.f32}, channel));
          for (auto [value, target] : llvm::zip(values, staged))
            lanes.store(value, {target, kernel.f32},
                        (y * product.window[1] + x) * product.depth + channel);
        };
        forEachVector(kernel, product.depth, kernel.target.lanes, copy);
      });
    });
    rows.stage(slot, staged);
  }

  Value evaluatePrologue(const Shape &position, const Expr &channel, const Lanes &lanes) {
    Formula formula(kernel, prologue, product.inputIndices(position, {0, 0}, channel));
    return Element(kernel, formula).finish(lanes);
  }

  /// Staging and the epilogue do too little arithmetic to hide the wait for memory, so the product
  /// of each panel fetches its share of the next block's input and output.
  void prefetchTile(const Expr &number, const Expr &panel) {
    SmallVector<Shape> positions = product.rowPositions(image, number);
    product.prefetchOutput(positions, panel * micro.panelWidth(), micro.panelWidth());

    Value source = prologue ? Value() : product.input;
    for (nn::ReadOp read : prologue ? nn::readsOf(prologue) : SmallVector<nn::ReadOp>())
      if (nn::isIdentity(read))
        source = read.getTensor();
    constexpr int64_t maxShare = 256;
    auto share = int64_t(llvm::alignTo(llvm::divideCeil(product.depth.constantTerm(), panels), 16));
    if (!source || product.taps() > 1 || share > maxShare || !product.isFarFromCache(source))
      return;
    const Array &array = kernel.arrayOf(source);
    for (const Shape &position : positions)
      prefetchSpan(kernel, array.base,
                   array.offsetOf(product.inputIndices(position, {0, 0}, panel * share)), share);
  }

  void multiplyTile(const Expr &number, const Expr &slot, const Expr &panel, const Expr &part) {
    Prefetch prefetch;
    if (streamed)
      prefetch = Prefetch::following(kernel, rows.weightsAt(0, panel, part * chunk), chunk,
                                     3 * micro.panelWidth(), slot, blockTiles);
    kernel.when(kernel.test(-part), [&] { prefetchTile(number + blockTiles, panel); });
    micro.sumChunk(
        part, chunks, partialSums, slot, [&] { return rows.start(0, panel); },
        [&](const Values &sums) {
          return rows.accumulate(sums, 0, slot, panel, part * chunk, chunk, prefetch);
        },
        [&](const Values &sums) {
          Values finished = rows.finish(sums, 0, slot, panel);
          for (auto [position, sum] : llvm::enumerate(finished))
            sum = kernel.make<arith::MulFOp>(
                sum, rows.restoringScale(slot * tile.rows + int64_t(position) / tile.vectors));
          product.store(finished, product.rowPositions(image, number), 0,
                        panel * micro.panelWidth());
        });
  }

  Kernel &kernel;
  const Product &product;
  RegisterTile tile;
  Microkernel micro;
  nn::ComputeOp prologue;
  Expr tiles;
  int64_t panels, rowBytes;
  bool streamed;
  int64_t blockTiles;
  PairedRows rows;
  int64_t chunk, chunks;
  Array partialSums;
  /// The current position in `product.batch`.
  Shape image;
};

} // namespace

void generateStaged(Kernel &kernel, const Product &product) {
  StagedGenerator(kernel, product).generate();
}

} // namespace remx::cpu
