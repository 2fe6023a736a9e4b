// The product of one row, mostly zeros, with weights too large for any cache. It lists the row's
// other elements first, and reads only their weights.
#include "compiler/cpu/Microkernel.h"
#include "compiler/cpu/Product.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class SkippingGenerator {
public:
  SkippingGenerator(Kernel &kernel, const Product &product)
      : kernel(kernel), product(product), lanes(kernel.target.lanes),
        width(product.tile.registers.columns(lanes)),
        lookAhead(int64_t(llvm::divideCeil(prefetchFloats, width))),
        vectorType(VectorType::get(lanes, kernel.f32)), sums(kernel.allocateScratch(width)),
        listed{kernel.allocateScratch(2 * (product.depth + lookAhead + 1)).base,
               kernel.builder.getI64Type()} {}

  void generate() {
    Expr panels = nn::ceilDiv(product.columns, width);
    kernel.launch.algorithm = "skipping";
    kernel.launch.cycles = product.tiles() * panels * product.depth * (width / 4);
    kernel.forItems(product.tiles(), panels,
                    [&](const Shape &number, const Expr &first, const Expr &last) {
                      SmallVector<Shape> positions = product.rowPositions({}, number[0]);
                      Array row{product.rowPointers(positions, {0, 0}, 0)[0], kernel.f32};
                      Expr count = listNonzero(row);
                      kernel.loop(first, last, [&](const Expr &panel) {
                        multiply(row, count, panel);
                        store(positions, panel);
                      });
                    });
  }

private:
  static constexpr int64_t prefetchFloats = 2048;

  /// Every position is written, but only some are kept, so the loop has no branch.
  Expr listNonzero(const Array &row) {
    Lanes scalar(kernel);
    auto step = [&](const Expr &k, const Values &kept) {
      scalar.store(kernel.eval(k), listed, kernel.let(kept[0]));
      Value keep = kernel.make<arith::CmpFOp>(arith::CmpFPredicate::UNE, scalar.load(row, k),
                                              kernel.constant(0, kernel.f32));
      return Values{
          kernel.make<arith::AddIOp>(kept[0], kernel.make<arith::ExtUIOp>(listed.element, keep))};
    };
    Expr count = kernel.let(kernel.loop(0, product.depth, {kernel.eval(0)}, step)[0]);
    kernel.loop(0, lookAhead,
                [&](const Expr &k) { scalar.store(kernel.eval(0), listed, count + k); });
    return count;
  }

  void multiply(const Array &row, const Expr &count, const Expr &panel) {
    auto forEachColumn = [&](llvm::function_ref<void(const Expr &)> body) {
      kernel.loop(0, width, body, lanes);
    };
    forEachColumn([&](const Expr &column) {
      storeVector(kernel, kernel.constant(0, vectorType), sums.base, column);
    });
    const Array &weights = kernel.arrayOf(product.weights);
    Factors factors(kernel, weights.element, 1);
    Lanes scalar(kernel);
    kernel.loop(0, count, [&](const Expr &entry) {
      Expr k = kernel.let(scalar.load(listed, entry));
      Expr later = kernel.let(scalar.load(listed, entry + lookAhead));
      Value factor = kernel.make<vector::BroadcastOp>(vectorType, scalar.load(row, k));
      forEachColumn([&](const Expr &column) {
        prefetchElements(kernel, weights, weights.offsetOf({panel, later, column}), 1);
        Value weight = factors.loadWeights(weights.base, weights.offsetOf({panel, k, column}));
        Value sum =
            kernel.make<vector::FMAOp>(factor, weight, loadVector(kernel, sums.base, column));
        storeVector(kernel, sum, sums.base, column);
      });
    });
  }

  void store(ArrayRef<Shape> positions, const Expr &panel) {
    auto finish = [&](const Expr &column) {
      product.store({loadVector(kernel, sums.base, column)}, positions, 0, panel * width + column);
    };
    kernel.loop(0, nn::min(product.columns - panel * width, width), finish, lanes);
  }

  Kernel &kernel;
  const Product &product;
  int64_t lanes, width, lookAhead;
  VectorType vectorType;
  Array sums, listed;
};

} // namespace

void generateSkipping(Kernel &kernel, const Product &product) {
  SkippingGenerator(kernel, product).generate();
}

} // namespace remx::cpu
