// Depthwise convolution: a vector of channels at a time, over a run of pixels in one row, so that
// neighbouring windows share their loads.
#include "compiler/Tiles.h"
#include "compiler/cpu/Epilogue.h"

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
      kernel.loop(first, last, [&](const Expr &y) {
        kernel.loop(0, out[3], [&](const Expr &x) { convolveRun(image[0], y, x); }, tile.pixels);
      });
    });
  }

private:
  Expr inputColumn(const Expr &x, int64_t tap) {
    return x * conv.getStrides()[1] + tap * conv.getDilations()[1] - conv.getPads()[1];
  }

  void convolveRun(const Expr &image, const Expr &y, const Expr &x) {
    if (out[3].isConstant()) {
      // The last run steps back to end at the edge, so only the outermost columns need checks.
      Expr latest = out[3] - tile.pixels;
      Expr start = latest == 0 ? 0 : kernel.let(nn::min(x, latest));
      if (latest != 0)
        kernel.ranges.set(idOf(start), latest + 1);
      return convolveChannels(image, y, start, /*checked=*/true);
    }
    Expr end = x + tile.pixels - 1;
    kernel.when(
        kernel.test({inputColumn(x, 0), in[3] - 1 - inputColumn(end, conv.getWindow()[1] - 1),
                     out[3] - 1 - end}),
        [&] { convolveChannels(image, y, x, /*checked=*/false); },
        [&] { convolveChannels(image, y, x, /*checked=*/true); });
  }

  void convolveChannels(const Expr &image, const Expr &y, const Expr &x, bool checked) {
    int64_t dilation = conv.getDilations()[0];
    Expr top = y * conv.getStrides()[0] - conv.getPads()[0];
    Expr firstTap = kernel.let(nn::max(nn::ceilDiv(-top, dilation), 0));
    Expr endTap = nn::min(nn::ceilDiv(in[2] - top, dilation), conv.getWindow()[0]);
    forEachVector(kernel, out[1], tile.lanes, [&](const Expr &channel, const Lanes &lanes) {
      Values zeros(tile.pixels, kernel.constant(0, lanes.typeOf(kernel.f32)));
      Values sums = kernel.loop(firstTap, endTap, zeros, [&](const Expr &tap, const Values &partial) {
        return addRow(partial, {image, channel, top + tap * dilation, x}, tap, lanes, checked);
      });
      // A pixel past the edge is stored onto the edge, before the true value overwrites it.
      SmallVector<Epilogue::Sum> results;
      for (int64_t pixel = tile.pixels; pixel-- > 0;) {
        Expr column = checked ? kernel.ranges.simplify(nn::min(x + pixel, out[3] - 1)) : x + pixel;
        results.push_back({sums[pixel], {image, channel, y, column}, lanes});
      }
      Epilogue(kernel, conv, 1).store(results);
    });
  }

  /// Adds one row of the window. `at` has the input's image, channel and row, and the run's start.
  Values addRow(Values sums, const Shape &at, const Expr &tapRow, const Lanes &lanes, bool checked) {
    const Array &input = kernel.arrayOf(conv.getInput());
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
          sample = lanes.where(inside).load(input, input.offsetOf({at[0], at[1], at[2], column}));
        }
        sums[pixel] = kernel.make<vector::FMAOp>(sample, weight, sums[pixel]);
      }
    return sums;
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
