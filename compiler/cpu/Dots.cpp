// A staged product of narrow factors. Staging puts them in the words that `Factors` multiplies.
// Each tap starts a new word, and whatever fills up its last one meets weights of zero.
#include "compiler/cpu/Staged.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class DotsGenerator : public StagedGenerator {
public:
  DotsGenerator(Kernel &kernel, const Product &product, const Microkernel &micro)
      : StagedGenerator(kernel, product, micro, 4 / micro.factors.perWord,
                        nn::elementBytes(product.weights.getType())),
        factors(micro.factors), tapWords(int64_t(llvm::divideCeil(depth, factors.perWord))),
        steps(tapWords * product.taps()), rowWords(unaliased(steps + product.tile.pairsWords)),
        rows(kernel.allocateScratch(blockTiles * tile.rows * rowWords)) {}

  void run() { generate(factors.weight.isInteger() ? "dots int8" : "dots bf16", steps); }

private:
  Values rowsIn(const Expr &slot) const {
    return llvm::map_to_vector(llvm::seq(tile.rows), [&](int64_t row) {
      return kernel.advance(rows.base, kernel.f32, (slot * tile.rows + row) * rowWords);
    });
  }

  Value convert(Value values) const {
    Type element = factors.rowElement();
    if (!element.isInteger())
      return kernel.make<arith::TruncFOp>(cast<VectorType>(values.getType()).clone(element),
                                          values);
    if (!element.isInteger(8))
      return widenBytes(kernel, values, product.input, element);
    // The bias makes up for this.
    if (getElementTypeOrSelf(product.input).isUnsignedInteger() !=
        kernel.target.dotsUnsignedBytes())
      return kernel.make<arith::XOrIOp>(values, kernel.constant(INT8_MIN, values.getType()));
    return values;
  }

  void stageTile(const Expr &number, const Expr &slot) override {
    gatherRows(product.rowPositions(image, number), rowsIn(slot), factors.rowElement(),
               tapWords * factors.perWord, [&](Value values) { return convert(values); });
    if (product.tile.pairsWords)
      storeCorrections(rowsIn(slot));
  }

  /// After each row, what its sums start from: minus the products of its pairs of words.
  void storeCorrections(const Values &staged) {
    int64_t lanes = kernel.target.lanes;
    Type word = factors.sumType.getElementType();
    Value zeros = kernel.constant(0, factors.sumType);
    auto seconds = llvm::map_to_vector(
        llvm::seq(lanes), [&](int64_t lane) { return lane % 2 ? lanes + lane : lane + 1; });
    auto shorts = [&](Value words) {
      return kernel.make<vector::BitCastOp>(VectorType::get(2 * lanes, factors.rowElement()),
                                            words);
    };
    Expr k = kernel.declare();
    auto add = [&](const Lanes &active, Values sums) {
      for (auto [row, sum] : llvm::zip(staged, sums)) {
        Value words = active.load({row, word}, k);
        Value partners = shorts(kernel.make<vector::ShuffleOp>(words, zeros, seconds));
        sum = factors.multiplyAddEach(shorts(words), partners, sum);
      }
      return sums;
    };
    Values sums = forEachVector(kernel, k, steps, lanes, 0, nn::ceilDiv(steps, lanes),
                                Values(staged.size(), zeros), add);
    for (auto [row, sum] : llvm::zip(staged, sums)) {
      Value total = kernel.make<vector::ReductionOp>(vector::CombiningKind::ADD, sum);
      Lanes(kernel).store(kernel.make<arith::SubIOp>(kernel.constant(0, word), total), {row, word},
                          steps);
    }
  }

  Values multiply(const Values &staged, Value weights, const Prefetch &prefetch) {
    if (!product.tile.pairsWords)
      return micro.accumulate(micro.zeros(), staged, 1, weights, steps, prefetch);
    Values sums;
    for (Value row : staged) {
      Value correction = Lanes(kernel).load({row, factors.sumType.getElementType()}, steps);
      sums.append(tile.vectors, kernel.make<vector::BroadcastOp>(factors.sumType, correction));
    }
    return micro.accumulatePairs(sums, staged, weights, steps, prefetch);
  }

  void multiplyPanel(const Expr &start, const Expr &count, const Expr &panel) override {
    Value weights = factors.advance(kernel.arrayOf(product.weights).base,
                                    (group * panels + panel) * steps * micro.panelWidth());
    kernel.loop(0, count, [&](const Expr &slot) {
      Prefetch prefetch;
      if (streamed)
        prefetch =
            Prefetch::following(kernel, weights, steps, micro.stepFloats(), slot, blockTiles);
      prefetchTile(start + slot + blockTiles, panel);
      Values sums = multiply(rowsIn(slot), weights, prefetch);
      product.store(joined(sums), product.rowPositions(image, start + slot), group,
                    panel * micro.panelWidth());
    });
  }

  /// Narrowing to bytes takes fewer shuffles for sixteen sums together than for each vector alone.
  Values joined(Values sums) const {
    if (!nn::exactDiv(product.columns, micro.panelWidth()))
      return sums;
    for (int64_t width = kernel.target.lanes; width < 16 && micro.panelWidth() % (2 * width) == 0;
         width *= 2) {
      Values wider;
      for (size_t at = 0; at < sums.size(); at += 2)
        wider.push_back(kernel.make<vector::ShuffleOp>(sums[at], sums[at + 1],
                                                       llvm::to_vector(llvm::seq(2 * width))));
      sums = wider;
    }
    return sums;
  }

  Factors factors;
  int64_t tapWords, steps, rowWords;
  Array rows;
};

} // namespace

void generateDots(Kernel &kernel, const Product &product) {
  DotsGenerator(kernel, product, {kernel, product.tile.registers, product.weights}).run();
}

} // namespace remx::cpu
