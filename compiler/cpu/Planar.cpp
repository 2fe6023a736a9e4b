// Convolution of a few input channels into a few filters, as at the start of a small network.
// Vectors of channels would be mostly empty, so here they run along the image's rows, which are
// read in the caller's layout with masks for the padding. Sums are transposed to channels-last in
// registers, after the epilogue.
#include "compiler/Tiles.h"
#include "compiler/cpu/Microkernel.h"
#include "compiler/cpu/Transpose.h"
#include "compiler/cpu/Windows.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class PlanarGenerator {
public:
  PlanarGenerator(Kernel &kernel, nn::ConvOp conv)
      : kernel(kernel), conv(conv), tile(tileOf<PlanarTile>(conv)), lanes(kernel.target.lanes),
        stride(conv.getStrides()[1]), in(nn::shapeOf(conv.getInput())),
        out(nn::shapeOf(conv.getResult())), vectorType(VectorType::get(lanes, kernel.f32)) {}

  void generate() {
    kernel.launch.algorithm = "planar";
    kernel.launch.cycles =
        nn::floorDiv(nn::product(out) * in[1] * conv.getWindow()[0] * conv.getWindow()[1], lanes);
    int64_t pixels = tile.vectors * lanes;
    kernel.forItems(out[0], out[2], [&](const Shape &image, const Expr &first, const Expr &last) {
      kernel.loop(first, last, [&](const Expr &y) {
        auto run = [&](const Expr &x) {
          Expr start = startOfRun(kernel, x, pixels, out[3]);
          kernel.loop(
              0, out[1], [&](const Expr &filter) { convolve({image[0], filter, y, start}); },
              tile.filters);
        };
        kernel.loop(0, out[3], run, pixels);
      });
    });
  }

private:
  /// A vector of consecutive columns from `start`, with those outside the input switched off.
  struct Span {
    Expr column, shift;
    Lanes lanes;
  };

  Span spanAt(const Expr &start) {
    // Variables are never negative, so the padding is taken off afterwards.
    int64_t pad = conv.getPads()[1];
    Expr column = kernel.let(start + pad);
    Lanes all(kernel, column, lanes);
    return {column, -pad, all.from(-start).upTo(in[3] - start)};
  }

  /// Every `stride`-th column of the spans.
  Value loadPixels(ArrayRef<Span> spans, const Shape &row) {
    const Array &input = kernel.arrayOf(conv.getInput());
    Value result;
    for (auto [number, span] : llvm::enumerate(spans)) {
      Value loaded = span.lanes.load(
          input, input.offsetOf({row[0], row[1], row[2], span.column + span.shift}));
      auto picks = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        int64_t column = lane * stride - int64_t(number) * lanes;
        return column >= 0 && column < lanes ? lanes + column : lane;
      });
      result = kernel.make<vector::ShuffleOp>(result ? result : loaded, loaded, picks);
    }
    return result;
  }

  /// `at` has the image, the first filter, the row and the first column.
  void convolve(const Shape &at) {
    SmallVector<Span> spans;
    for (int64_t tap = 0; tap < conv.getWindow()[1]; ++tap)
      for (int64_t part = 0; part < tile.vectors * stride; ++part)
        spans.push_back(spanAt(at[3] * stride + tap * conv.getDilations()[1] - conv.getPads()[1] +
                               part * lanes));

    const Array &input = kernel.arrayOf(conv.getInput());
    const Array &weights = kernel.arrayOf(conv.getWeights());
    Values zeros(tile.vectors * tile.filters, kernel.constant(0, vectorType));
    auto addRow = [&](const Expr &y, const Expr &tapRow, const Values &partial) {
      return kernel.loop(0, in[1], partial, [&](const Expr &channel, Values sums) {
        // So many short streams at once defeat the hardware's prefetcher.
        prefetchSpan(kernel, input.base,
                     input.offsetOf({at[0], channel, y + conv.getStrides()[0], at[3] * stride}),
                     tile.vectors * stride * lanes);
        for (int64_t tap = 0; tap < conv.getWindow()[1]; ++tap) {
          Values pixels;
          for (int64_t v = 0; v < tile.vectors; ++v)
            pixels.push_back(
                loadPixels(ArrayRef(spans).slice((tap * tile.vectors + v) * stride, stride),
                           {at[0], channel, y}));
          for (int64_t filter = 0; filter < tile.filters; ++filter) {
            Value weight = kernel.make<vector::BroadcastOp>(
                vectorType, Lanes(kernel).load(
                                weights, weights.offsetOf({tapRow, channel, tap, at[1] + filter})));
            for (int64_t v = 0; v < tile.vectors; ++v) {
              Value &sum = sums[v * tile.filters + filter];
              sum = kernel.make<vector::FMAOp>(pixels[v], weight, sum);
            }
          }
        }
        return sums;
      });
    };
    Values sums = forEachWindowRow(kernel, conv, at[2], zeros, addRow);
    for (int64_t v = tile.vectors; v-- > 0;)
      store(Values(ArrayRef(sums).slice(v * tile.filters, tile.filters)), at, v * lanes);
  }

  /// `sums` has one vector of pixels for each filter.
  void store(Values sums, const Shape &at, int64_t firstPixel) {
    Epilogue epilogue(kernel, conv, 1);
    Expr first = kernel.let(at[3] + firstPixel);
    Lanes row = Lanes(kernel, first, lanes).upTo(out[3] - at[3] - firstPixel);
    for (auto [filter, sum] : llvm::enumerate(sums))
      sum = epilogue.finish({sum, {at[0], at[1] + int64_t(filter), at[2], first}, row});

    // Bytes are cheaper to shuffle as the words that they were narrowed from.
    Type element = getElementTypeOrSelf(sums[0]);
    if (element.isInteger(8))
      for (Value &sum : sums)
        sum = kernel.make<arith::ExtUIOp>(row.typeOf(kernel.builder.getI32Type()), sum);
    Values pixels = transposeVectors(kernel, sums);
    if (element.isInteger(8))
      for (Value &pixel : pixels)
        pixel =
            kernel.make<arith::TruncIOp>(cast<VectorType>(pixel.getType()).clone(element), pixel);
    Expr channel = kernel.let(at[1]);
    Lanes filters = Lanes(kernel, channel, transposedWidth(tile.filters)).upTo(tile.filters);
    for (int64_t pixel = lanes; pixel-- > 0;) {
      Expr column = kernel.ranges.simplify(nn::min(at[3] + firstPixel + pixel, out[3] - 1));
      epilogue.storeFinished({pixels[pixel], {at[0], channel, at[2], column}, filters});
    }
  }

  Kernel &kernel;
  nn::ConvOp conv;
  PlanarTile tile;
  int64_t lanes, stride;
  Shape in, out;
  VectorType vectorType;
};

} // namespace

void generatePlanar(Kernel &kernel, nn::ConvOp conv) { PlanarGenerator(kernel, conv).generate(); }

} // namespace remx::cpu
