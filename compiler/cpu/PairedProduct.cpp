// A staged product by the paired method. Each panel is cut into chunks of steps, whose weights stay
// in L2.
#include "compiler/cpu/Paired.h"
#include "compiler/cpu/Staged.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class PairedGenerator : public StagedGenerator {
public:
  PairedGenerator(Kernel &kernel, const Product &product)
      : StagedGenerator(kernel, product, {kernel, product.tile.registers}, sizeof(float),
                        sizeof(float)),
        rows(kernel, tile, blockTiles * tile.rows, product.weights, product.depthScales),
        chunk(product.tile.chunk ? product.tile.chunk : rows.steps()),
        chunks(rows.steps() / chunk) {
    if (chunks != 1)
      partialSums = kernel.allocateScratch(blockTiles * micro.floats());
  }

  void run() { generate("paired", 2 * rows.steps()); }

private:
  void stageTile(const Expr &number, const Expr &slot) override {
    SmallVector<Shape> positions = product.rowPositions(image, number);
    if (product.taps() == 1 && !prologue)
      return rows.stage(slot, product.rowPointers(positions, {0, 0}, 0));

    Values staged;
    for (int64_t row = 0; row < tile.rows; ++row)
      staged.push_back(rows.rowAddress(0, slot * tile.rows + row));
    gatherRows(positions, staged, kernel.f32, depth, [](Value values) { return values; });
    rows.stage(slot, staged);
  }

  void multiplyPanel(const Expr &start, const Expr &count, const Expr &panel) override {
    kernel.loop(0, chunks, [&](const Expr &part) {
      kernel.loop(0, count,
                  [&](const Expr &slot) { multiplyTile(start + slot, slot, panel, part); });
    });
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

  PairedRows rows;
  int64_t chunk, chunks;
  Array partialSums;
};

} // namespace

void generatePairedProduct(Kernel &kernel, const Product &product) {
  PairedGenerator(kernel, product).run();
}

} // namespace remx::cpu
