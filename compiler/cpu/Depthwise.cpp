// Depthwise convolution: a vector of channels at a time, over a run of pixels in one row, so that
// neighbouring windows share their loads.
#include "compiler/Tiles.h"
#include "compiler/Windows.h"
#include "compiler/cpu/Factors.h"
#include "compiler/cpu/Windows.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class DepthwiseGenerator {
public:
  DepthwiseGenerator(Kernel &kernel, nn::ConvOp conv)
      : kernel(kernel), conv(conv), tile(tileOf<DepthwiseTile>(conv)),
        in(nn::shapeOf(conv.getInput())), out(nn::shapeOf(conv.getResult())) {}

  void generate() {
    kernel.launch.algorithm = "depthwise";
    kernel.launch.cycles = nn::floorDiv(
        nn::product(out) * conv.getWindow()[0] * conv.getWindow()[1], kernel.target.lanes);
    kernel.forItems(out[0], out[2], [&](const Shape &image, const Expr &first, const Expr &last) {
      auto band = [&](const Expr &top) {
        Expr bottom = kernel.let(nn::min(top + bandRows, last));
        kernel.loop(
            0, out[3], [&](const Expr &x) { convolveBand(image[0], top, bottom, x); }, tile.pixels);
      };
      kernel.loop(first, last, band, bandRows);
    });
  }

private:
  /// Going down a few rows before moving on lets their windows share the L1 cache.
  static constexpr int64_t bandRows = 4;

  Expr inputColumn(const Expr &x, int64_t tap) { return sourceOf(conv, 1, x, tap); }

  void convolveBand(const Expr &image, const Expr &top, const Expr &bottom, const Expr &due) {
    Expr x = startOfRun(kernel, due, tile.pixels, out[3]);
    auto convolve = [&](bool checked) {
      forEachVector(kernel, out[1], tile.lanes, [&](const Expr &channel, const Lanes &lanes) {
        kernel.loop(top, bottom,
                    [&](const Expr &y) { convolveRun({image, channel, y, x}, lanes, checked); });
      });
    };
    // With a known width the ranges prove most checks needless. Without, inner runs skip them all.
    if (out[3].isConstant())
      return convolve(true);
    Expr end = x + tile.pixels - 1;
    kernel.when(
        kernel.test({inputColumn(x, 0), in[3] - 1 - inputColumn(end, conv.getWindow()[1] - 1),
                     out[3] - 1 - end}),
        [&] { convolve(false); }, [&] { convolve(true); });
  }

  void convolveRun(const Shape &at, const Lanes &lanes, bool checked) {
    Values zeros(tile.pixels, kernel.constant(0, lanes.typeOf(kernel.f32)));
    Values sums = forEachWindowRow(
        kernel, conv, at[2], zeros, [&](const Expr &y, const Expr &tap, const Values &partial) {
          return addRow(partial, {at[0], at[1], y, at[3]}, tap, lanes, checked);
        });
    SmallVector<Epilogue::Sum> results;
    for (int64_t pixel = tile.pixels; pixel-- > 0;) {
      Expr x = at[3] + pixel;
      Expr column = checked ? kernel.ranges.simplify(nn::min(x, out[3] - 1)) : x;
      results.push_back({sums[pixel], {at[0], at[1], at[2], column}, lanes});
    }
    Epilogue(kernel, conv, 1).store(results);
  }

  /// Adds one row of the window. `at` has the input's image, channel and row, and the run's start.
  Values addRow(Values sums, const Shape &at, const Expr &tapRow, const Lanes &lanes,
                bool checked) {
    const Array &weights = kernel.arrayOf(conv.getWeights());
    Values taps;
    for (int64_t tap = 0; tap < conv.getWindow()[1]; ++tap)
      taps.push_back(lanes.load(weights, weights.offsetOf({tapRow, tap, at[1]})));
    std::map<Expr, Value> loaded;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel)
      for (auto [tap, weight] : llvm::enumerate(taps)) {
        Expr column = inputColumn(at[3] + pixel, int64_t(tap));
        Value &sample = loaded[column];
        if (!sample) {
          Value inside = checked ? kernel.test({column, in[3] - 1 - column}) : Value();
          sample = load({at[0], at[1], at[2], column}, lanes, inside);
        }
        sums[pixel] = kernel.make<vector::FMAOp>(sample, weight, sums[pixel]);
      }
    return sums;
  }

  /// Zeros unless `inside`, which may be null. Floats hold a window's sum of bytes exactly.
  Value load(const Shape &at, const Lanes &lanes, Value inside) {
    const Array &input = kernel.arrayOf(conv.getInput());
    if (input.element.isF32())
      return lanes.where(inside).load(input, input.offsetOf(at));
    Value pixel =
        kernel.advance(input.base, input.element, input.offsetOf({at[0], 0, at[2], at[3]}));
    if (inside)
      pixel = kernel.make<arith::SelectOp>(inside, pixel, kernel.zeros(in[1].constantTerm()));
    Value bytes = lanes.load({pixel, input.element}, at[1]);
    return kernel.make<arith::SIToFPOp>(
        lanes.typeOf(kernel.f32),
        widenBytes(kernel, bytes, conv.getInput(), kernel.builder.getI32Type()));
  }

  Kernel &kernel;
  nn::ConvOp conv;
  DepthwiseTile tile;
  Shape in, out;
};

} // namespace

void generateDepthwise(Kernel &kernel, nn::ConvOp conv) {
  DepthwiseGenerator(kernel, conv).generate();
}

} // namespace remx::cpu
