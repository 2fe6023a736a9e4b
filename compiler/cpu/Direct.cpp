// A product that copies nothing: each row of a tile has a pointer into the input, or to zeros where
// its tap is padding.
//
//   for each block of row tiles        the block's input stays in cache
//     for each panel of columns
//       for each chunk of channels     the chunk's weights stay in L2, and the next are prefetched
//         for each tile of the block
//           for each tap: microkernel
#include "compiler/cpu/Microkernel.h"
#include "compiler/cpu/Product.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class DirectGenerator {
public:
  DirectGenerator(Kernel &kernel, const Product &product)
      : kernel(kernel), product(product), micro(kernel, product.tile.registers, product.weights),
        chunk(product.tile.chunk ? product.tile.chunk : product.depth),
        chunks(product.tile.chunk ? nn::floorDiv(product.depth, chunk) : 1),
        chunkDepth(chunk * product.taps()),
        panelsPerGroup(nn::ceilDiv(product.columns, micro.panelWidth())),
        panels(panelsPerGroup * product.groups), tiles(product.tiles()) {}

  void generate() {
    kernel.launch.algorithm = "direct";
    kernel.launch.cycles =
        nn::product(product.batch) * tiles * panels * (micro.cycles(chunkDepth * chunks) + 30);
    chooseBlocking();
    if (chunks != 1)
      partialSums = kernel.allocateScratch(blockTiles * micro.floats());

    // Threads share out whichever operand is larger, and each reads all of the other.
    Shape outer = product.batch;
    if (panelsOutermost)
      outer.push_back(panels);
    kernel.forItems(outer, tiles, [&](Shape position, const Expr &first, const Expr &last) {
      Expr firstPanel = panelsOutermost ? position.pop_back_val() : 0;
      Expr lastPanel = panelsOutermost ? firstPanel + 1 : panels;
      auto block = [&](const Expr &start) {
        Expr end = tiles == 1 ? 1 : kernel.let(nn::min(start + blockTiles, last));
        kernel.loop(firstPanel, lastPanel, [&](const Expr &panel) {
          kernel.loop(0, chunks, [&](const Expr &part) {
            kernel.loop(start, end, [&](const Expr &number) {
              multiplyTile(position, number, number - start, panel, part);
            });
          });
        });
      };
      kernel.loop(first, last, block, blockTiles);
    });
  }

private:
  void chooseBlocking() {
    constexpr int64_t l1Floats = 4096;
    constexpr int64_t maxBlockTiles = 64;
    int64_t l2Floats = kernel.target.l2Bytes / 4;
    int64_t weightFloats = kernel.typical(panels * chunks * chunkDepth) * micro.stepFloats();
    int64_t tileFloats = std::max<int64_t>(1, product.tile.registers.rows *
                                                  kernel.typical(product.depth) * product.groups);
    int64_t tileCount = std::max<int64_t>(1, kernel.typical(tiles));
    // Rows that another core has just written cost far more to fetch than weights that all share.
    panelsOutermost = !kernel.inChain &&
                      (weightFloats > 4 * tileFloats * tileCount || (tileCount < 4 && panels != 1));
    streamed = (panelsOutermost && tileCount > 1) || weightFloats > l2Floats / 2;

    // With the weights in L2, a block's input can stay in L1. Otherwise it must be large enough to
    // pay for streaming them.
    int64_t fitting = (streamed ? l2Floats / 3 : l1Floats) / (tileFloats * product.window[0]);
    blockTiles = panelsOutermost ? maxBlockTiles
                                 : std::clamp<int64_t>(fitting, streamed ? 8 : 1, maxBlockTiles);
    if (tiles.isConstant())
      blockTiles = int64_t(llvm::divideCeil(tileCount, llvm::divideCeil(tileCount, blockTiles)));
    sharingTiles = std::min(blockTiles, tileCount);
  }

  /// With few columns the input is the stream, and its rows are too many at once for the processor
  /// to follow.
  Prefetch followingRows(ArrayRef<Shape> positions) const {
    constexpr int64_t tilesAhead = 2;
    int64_t rows = product.tile.registers.rows;
    return {product.rowPointers(positions.take_front(), {0, 0}, 0)[0],
            tilesAhead * rows * product.depth, rows};
  }

  void multiplyTile(const Shape &batch, const Expr &number, const Expr &inBlock, const Expr &panel,
                    const Expr &part) {
    SmallVector<Shape> positions = product.rowPositions(batch, number);
    Expr group = product.groups == 1 ? 0 : nn::floorDiv(panel, panelsPerGroup);
    const Array &weights = kernel.arrayOf(product.weights);
    Value chunkStart = micro.factors.advance(
        weights.base, weights.offsetOf(ArrayRef(batch).take_front(product.weightRank)) +
                          (panel * chunks + part) * chunkDepth * micro.panelWidth());
    Prefetch prefetch;
    if (streamed)
      prefetch = Prefetch::following(kernel, chunkStart, chunkDepth, micro.stepFloats(), inBlock,
                                     sharingTiles);
    else if (panels == 1 && chunks == 1 && product.taps() == 1 &&
             product.isFarFromCache(product.input))
      prefetch = followingRows(positions);

    auto accumulate = [&](const Values &initial) {
      return kernel.loop(0, product.window[0], initial, [&](const Expr &y, const Values &outer) {
        return kernel.loop(0, product.window[1], outer, [&](const Expr &x, const Values &inner) {
          Expr done = (y * product.window[1] + x) * chunk;
          return micro.accumulate(
              inner, product.rowPointers(positions, {y, x}, group * product.depth + part * chunk),
              kernel.arrayOf(product.input).strides[product.channelAxis],
              micro.factors.advance(chunkStart, done * micro.panelWidth()), chunk,
              prefetch.after(done));
        });
      });
    };
    auto finish = [&](const Values &sums) {
      product.store(micro.gatherColumns(sums), positions, group,
                    (panel - group * panelsPerGroup) * micro.panelWidth());
    };
    micro.sumChunk(
        part, chunks, partialSums, inBlock, [&] { return micro.zeros(); }, accumulate, finish);
  }

  Kernel &kernel;
  const Product &product;
  Microkernel micro;
  Expr chunk, chunks, chunkDepth, panelsPerGroup, panels, tiles;
  bool panelsOutermost = false, streamed = false;
  int64_t blockTiles = 1, sharingTiles = 1;
  Array partialSums;
};

} // namespace

void generateDirect(Kernel &kernel, const Product &product) {
  DirectGenerator(kernel, product).generate();
}

} // namespace remx::cpu
