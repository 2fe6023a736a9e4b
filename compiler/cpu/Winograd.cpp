// Winograd convolution. The output is cut into patches, which a dilation spreads out and
// interleaves. For each block of patches:
//
//   transform the input                     samples[point][patch][channel], in scratch
//   for each panel of output channels
//     for each point: one matrix product    products[point][patch][column], in scratch
//     transform the products back, and run the epilogue
//
// So nothing transformed leaves the cache, and the weights are read in one sequential stream.
//
// Bytes are transformed into 16-bit integers, two channels to a word, and give the exact sums.
#include "compiler/Winograd.h"

#include "compiler/cpu/Paired.h"
#include "compiler/cpu/WinogradTransforms.h"
#include "compiler/schedule/Stages.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cpu {
namespace {

/// Divides each row by its first factor that is not zero, and returns those too.
std::pair<Matrix, std::vector<double>> withUnitFactors(Matrix matrix) {
  std::vector<double> scales;
  for (std::vector<double> &row : matrix) {
    scales.push_back(*llvm::find_if(row, [](double factor) { return factor != 0; }));
    for (double &factor : row)
      factor /= scales.back();
  }
  return {matrix, scales};
}

class WinogradGenerator {
public:
  WinogradGenerator(Kernel &kernel, nn::ConvOp conv)
      : kernel(kernel), conv(conv), tile(tileOf<WinogradTile>(conv)),
        micro(kernel, tile.registers, conv.getDepthScales() ? Value() : conv.getWeights()),
        vertical(transformFor(conv, 0, tile.height)), horizontal(transformFor(conv, 1, tile.width)),
        in(nn::shapeOf(conv.getInput())), out(nn::shapeOf(conv.getResult())),
        dilations(conv.getDilations()),
        grid{out[0], patchesAlong(out[2], tile.height, dilations[0]),
             patchesAlong(out[3], tile.width, dilations[1])},
        panels(nn::ceilDiv(out[1], micro.panelWidth())), high(int64_t(vertical.input.size())),
        wide(int64_t(horizontal.input.size())), depth(in[1].constantTerm()),
        words(int64_t(llvm::divideCeil(depth, micro.factors.perWord))),
        rowFloats(int64_t(llvm::alignTo(words, kernel.target.lanes))),
        productFloats(int64_t(llvm::alignTo(micro.panelWidth(), kernel.target.lanes))),
        samplePlane(unaliased(tile.block * rowFloats)),
        productPlane(unaliased(tile.block * productFloats)),
        products(kernel.allocateScratch(high * wide * productPlane)) {
    if (conv.getDepthScales())
      paired.emplace(kernel, tile.registers, tile.block, conv.getWeights(), conv.getDepthScales());
    else
      samples = kernel.allocateScratch(high * wide * samplePlane);
  }

  void generate() {
    Expr patches = nn::product(grid);
    int64_t rows = tile.registers.rows;
    kernel.launch.algorithm = fmt::format("winograd {}x{}{}", tile.height, tile.width,
                                          paired             ? " paired"
                                          : tile.lateWeights ? " late"
                                          : conv.isInteger() ? " int8"
                                                             : "");
    kernel.launch.cycles = nn::ceilDiv(patches, rows) * panels * micro.cycles(high * wide * words);

    auto block = [&](const Expr &start, const Expr &limit, const Expr &first, const Expr &last) {
      Expr count = kernel.let(nn::min(limit - start, tile.block));
      kernel.loop(0, count, [&](const Expr &slot) { transformPatch(start + slot, slot); });
      kernel.loop(first, last, [&](const Expr &panel) {
        if (tile.lateWeights)
          multiplyLate(panel);
        else
          multiply(start, count, panel, first);
        kernel.loop(0, count, [&](const Expr &slot) { finishPatch(start + slot, slot, panel); });
      });
    };
    // With few patches the weights are most of the traffic, so threads share those out instead, and
    // each repeats the input's transform.
    if (!kernel.inChain && kernel.typical(patches) < 2 * tile.block && panels != 1) {
      kernel.forItems(nn::ceilDiv(patches, tile.block), panels,
                      [&](const Shape &at, const Expr &first, const Expr &last) {
                        block(at[0] * tile.block, patches, first, last);
                      });
      return;
    }
    kernel.launch.strips = {tile.height, grid[2], rows};
    Expr images = kernel.inChain ? grid[0] : 1;
    Expr each = kernel.inChain ? grid[1] * grid[2] : patches;
    kernel.forItems(images, nn::ceilDiv(each, rows),
                    [&](const Shape &image, const Expr &first, const Expr &last) {
                      Expr before = image[0] * each;
                      Expr limit = kernel.let(before + nn::min(last * rows, each));
                      kernel.loop(
                          before + first * rows, limit,
                          [&](const Expr &start) { block(start, limit, 0, panels); }, tile.block);
                    });
  }

private:
  Value sampleAddress(const Expr &point, const Expr &slot) {
    return paired
               ? paired->rowAddress(point, slot)
               : kernel.advance(samples.base, kernel.f32, point * samplePlane + slot * rowFloats);
  }

  Values tileSamples(const Expr &point, const Expr &number) {
    return llvm::map_to_vector(llvm::seq(tile.registers.rows), [&](int64_t row) {
      return sampleAddress(point, number * tile.registers.rows + row);
    });
  }

  /// The image, row and column of a patch's first output.
  Shape originOf(const Expr &patch) {
    Shape at = nn::delinearize(kernel.let(patch), grid);
    for (auto [index, extent] : llvm::zip(at, grid)) {
      index = extent == 1 ? 0 : kernel.let(index);
      if (extent != 1)
        kernel.ranges.set(idOf(index), extent);
    }
    auto place = [](const Expr &number, int64_t size, int64_t dilation) {
      return nn::floorDiv(number, dilation) * dilation * (size - 1) + number;
    };
    return {at[0], place(at[1], tile.height, dilations[0]), place(at[2], tile.width, dilations[1])};
  }

  void transformPatch(const Expr &patch, const Expr &slot) {
    const Array &input = kernel.arrayOf(conv.getInput());
    Shape origin = originOf(patch);
    Expr top = origin[1] * conv.getStrides()[0] - conv.getPads()[0];
    Expr left = origin[2] * conv.getStrides()[1] - conv.getPads()[1];
    Values pixels;
    for (int64_t y = 0; y < high * dilations[0]; y += dilations[0])
      for (int64_t x = 0; x < wide * dilations[1]; x += dilations[1]) {
        Value pixel = kernel.advance(input.base, input.element,
                                     input.offsetOf({origin[0], 0, top + y, left + x}));
        Value inside = kernel.test({top + y, in[2] - 1 - top - y, left + x, in[3] - 1 - left - x});
        pixels.push_back(inside ? kernel.make<arith::SelectOp>(inside, pixel, kernel.zeros(depth))
                                : pixel);
      }

    // One scale serves all the points of a patch, so it is applied before the input's transform and
    // undone after the output's.
    if (paired)
      paired->findPatchScale(slot, pixels);

    Type element = micro.factors.rowElement();
    auto transformChannels = [&](const Expr &channel, const Lanes &lanes) {
      prefetchInput({origin[0], channel, top, left});
      Value scale = paired ? paired->patchScaleAt(slot, channel, lanes) : Value();
      transformGrid(
          high, wide,
          [&](int64_t y, int64_t x) {
            Value pixel = lanes.load({pixels[y * wide + x], input.element}, channel);
            if (conv.isInteger())
              return widenBytes(kernel, pixel, conv.getInput(), element);
            return scale ? kernel.make<arith::MulFOp>(pixel, scale) : pixel;
          },
          [&](const Values &column) { return transformInput(kernel, vertical.input, column); },
          [&](const Values &row) { return transformInput(kernel, horizontal.input, row); },
          [&](int64_t y, const Values &row) {
            for (int64_t x = 0; x < wide; ++x)
              storeVector(kernel, row[x],
                          kernel.advance(sampleAddress(y * wide + x, slot), element, channel), 0);
          });
    };
    int64_t width = kernel.target.lanes * micro.factors.perWord;
    // A mask costs floats next to nothing, and saves a second copy of the transform.
    if (conv.isInteger())
      return forEachVector(kernel, depth, width, transformChannels);
    auto masked = [&](const Expr &start) {
      Expr channel = kernel.let(start);
      Lanes lanes(kernel, channel, width);
      transformChannels(channel, depth == rowFloats ? lanes : lanes.upTo(depth - start));
    };
    kernel.loop(0, depth, masked, width);
  }

  /// A last tile that is not full also multiplies stale rows, whose products are never read.
  void multiply(const Expr &firstPatch, const Expr &count, const Expr &panel,
                const Expr &firstPanel) {
    Expr tiles = tile.block == tile.registers.rows ? 1 : nn::ceilDiv(count, tile.registers.rows);
    kernel.loop(0, high * wide, [&](const Expr &point) {
      kernel.loop(0, tiles, [&](const Expr &number) {
        // This also draws the rows into the nearest cache, just before their first use.
        if (paired)
          kernel.when(kernel.test(firstPanel - panel),
                      [&] { paired->findCorrections(point, number); });
        prefetchOutput(firstPatch, point * (tile.block / tile.registers.rows) + number, panel);
        Expr start = point * productPlane + number * tile.registers.rows * productFloats;
        for (auto [position, sum] : llvm::enumerate(multiplyTile(point, number, panel)))
          storeVector(kernel, sum, products.base, start + int64_t(position) * kernel.target.lanes);
      });
    });
  }

  /// Some points feed only outputs that lie past the edge, which is known if there is one block.
  bool isNeeded(int64_t slot, int64_t y, int64_t x) const {
    if (nn::product(grid) != tile.block)
      return true;
    Shape at = nn::delinearize(slot, grid);
    auto feedsOutput = [](const Matrix &output, int64_t point, const Expr &inside) {
      return llvm::any_of(ArrayRef(output).take_front(inside.constantTerm()),
                          [&](const std::vector<double> &row) { return row[point] != 0; });
    };
    return feedsOutput(vertical.output, y, out[2] - at[1] * tile.height) &&
           feedsOutput(horizontal.output, x, out[3] - at[2] * tile.width);
  }

  /// With a handful of patches, fetching transformed weights takes longer than transforming them.
  /// Each row of points takes a pass over the filters, so those come in chunks that stay in L1.
  void multiplyLate(const Expr &panel) {
    constexpr int64_t l1Floats = 4608, chunksAhead = 4;
    const Array &weights = kernel.arrayOf(conv.getWeights());
    int64_t lanes = kernel.target.lanes;
    int64_t stepFloats = conv.getWindow()[0] * conv.getWindow()[1] * lanes;
    auto chunk = int64_t(llvm::divideCeil(depth, llvm::divideCeil(depth * stepFloats, l1Floats)));
    Value filters = kernel.advance(weights.base, kernel.f32, weights.offsetOf({0, panel}));
    Value zero = kernel.constant(0, VectorType::get(lanes, kernel.f32));
    kernel.loop(
        0, high * wide * productPlane,
        [&](const Expr &offset) { storeVector(kernel, zero, products.base, offset); }, lanes);
    auto addChunk = [&](const Expr &first) {
      Value later =
          kernel.advance(filters, kernel.f32, (first + (chunksAhead - 1) * chunk) * stepFloats);
      for (int64_t y = 0; y < high; ++y)
        addPointRow(y, filters, first, nn::min(first + chunk, depth),
                    Prefetch::following(kernel, later, chunk, stepFloats, y, high).after(-first));
    };
    kernel.loop(0, depth, addChunk, chunk);
  }

  /// Adds the products of the channels from `first` to `end` to row `y` of the points.
  void addPointRow(int64_t y, Value filters, const Expr &first, const Expr &end,
                   const Prefetch &prefetch) {
    int64_t lanes = kernel.target.lanes;
    ArrayRef<int64_t> window = conv.getWindow();
    auto [down, downScales] = withUnitFactors(vertical.filter);
    auto [across, acrossScales] = withUnitFactors(horizontal.filter);
    auto type = VectorType::get(lanes, kernel.f32);
    auto step = [&](const Expr &k, Values sums) {
      prefetch.emit(kernel, k);
      auto columns = llvm::map_to_vector(llvm::seq(window[1]), [&](int64_t x) {
        auto taps = llvm::map_to_vector(llvm::seq(window[0]), [&](int64_t tap) {
          return loadVector(kernel, filters, ((k * window[0] + tap) * window[1] + x) * lanes);
        });
        return linearCombination(kernel, down[y], taps);
      });
      for (auto [x, weight] : llvm::enumerate(transformInput(kernel, across, columns)))
        for (int64_t slot = 0; slot < tile.block; ++slot) {
          if (!isNeeded(slot, y, int64_t(x)))
            continue;
          Value sample = Lanes(kernel).load(samples, (y * wide + int64_t(x)) * samplePlane +
                                                         slot * rowFloats + k);
          Value &sum = sums[x * tile.block + slot];
          sum = kernel.make<vector::FMAOp>(kernel.make<vector::BroadcastOp>(type, sample), weight,
                                           sum);
        }
      return sums;
    };
    Values sums =
        kernel.loop(first, end, Values(wide * tile.block, kernel.constant(0, type)), step);
    for (int64_t x = 0; x < wide; ++x)
      for (int64_t slot = 0; slot < tile.block; ++slot) {
        Expr offset = (y * wide + x) * productPlane + slot * productFloats;
        Values terms{loadVector(kernel, products.base, offset), sums[x * tile.block + slot]};
        if (isNeeded(slot, y, x))
          storeVector(kernel,
                      linearCombination(kernel, {1, downScales[y] * acrossScales[x]}, terms),
                      products.base, offset);
      }
  }

  bool isLarge(Value tensor) const {
    return kernel.typical.bytes(tensor) > kernel.target.l2Bytes && !isChained(tensor);
  }

  /// Fetches the columns that are new to the patch two to the right of the one at `corner`.
  void prefetchInput(const Shape &corner) {
    if (!isLarge(conv.getInput()) || dilations[0] * dilations[1] != 1)
      return;
    const Array &input = kernel.arrayOf(conv.getInput());
    int64_t step = tile.width * conv.getStrides()[1];
    for (int64_t y = 0; y < high; ++y)
      for (int64_t x = wide + step; x < wide + 2 * step; ++x)
        prefetchElements(kernel, input, input.offsetOf(corner) + input.offsetOf({0, 0, y, x}), 1);
  }

  /// The output's transform does too little arithmetic to hide the wait for a large image, so each
  /// tile's product, numbered `turn` within its panel, fetches a row of a patch or a few.
  void prefetchOutput(const Expr &firstPatch, const Expr &turn, const Expr &panel) {
    if (!isLarge(ChainStage::startingAt(conv).result()))
      return;
    auto perTurn = int64_t(llvm::divideCeil(tile.registers.rows * tile.height, high * wide));
    Expr end = nn::min((turn + 1) * perTurn, tile.block * tile.height);
    kernel.loop(turn * perTurn, end, [&](const Expr &row) {
      Shape origin = originOf(firstPatch + nn::floorDiv(row, tile.height));
      Expr y = origin[1] + nn::mod(row, tile.height) * dilations[0];
      for (int64_t x = 0; x < tile.width; ++x)
        prefetchStreams(kernel, Epilogue(kernel, conv, 1),
                        {origin[0], panel * micro.panelWidth(), y, origin[2] + x * dilations[1]},
                        micro.panelWidth(), kernel.target.l2Bytes);
    });
  }

  Values multiplyTile(const Expr &point, const Expr &number, const Expr &panel) {
    auto prefetch = [&](Value current, int64_t steps, int64_t stepFloats) {
      bool streamed = kernel.typical.bytes(conv.getWeights()) > kernel.target.l2Bytes / 16;
      return streamed ? Prefetch::following(kernel, current, steps, stepFloats, number,
                                            tile.block / tile.registers.rows)
                      : Prefetch();
    };
    if (paired) {
      Values sums = paired->accumulate(
          paired->start(point, panel), point, number, panel, 0, paired->steps(),
          prefetch(paired->weightsAt(point, panel, 0), paired->steps(), 3 * micro.panelWidth()));
      return paired->finish(sums, point, number, panel);
    }
    const Array &weights = kernel.arrayOf(conv.getWeights());
    Value current = kernel.advance(weights.base, weights.element, weights.offsetOf({panel, point}));
    return micro.gatherColumns(micro.accumulate(micro.zeros(), tileSamples(point, number), 1,
                                                current, words,
                                                prefetch(current, words, micro.stepFloats())));
  }

  void finishPatch(const Expr &patch, const Expr &slot, const Expr &panel) {
    // A pixel past the edge is stored onto the patch's last one inside it. Stores go from last to
    // first, so the true value overwrites it, and a patch needs no branches.
    Shape origin = originOf(patch);
    auto clamped = [&](size_t axis, int64_t step) {
      int64_t dilation = dilations[axis - 2];
      const Expr &first = origin[axis - 1];
      Expr at = first + step * dilation;
      bool inside = step == 0 || kernel.ranges.provesNonNegative(out[axis] - 1 - at);
      return inside ? at
                    : nn::min(at, first + nn::floorDiv(out[axis] - 1 - first, dilation) * dilation);
    };
    Epilogue epilogue(kernel, conv, 1);
    Value scale = paired ? paired->restoringScale(slot) : Value();
    auto restore = [&](Value sum) {
      if (conv.isInteger())
        return divideExactly(kernel, sum, vertical.multiple * horizontal.multiple);
      return scale ? kernel.make<arith::MulFOp>(sum, scale) : sum;
    };
    Expr firstChannel = panel * micro.panelWidth();
    auto finishChannels = [&](const Expr &column) {
      Expr channel = kernel.let(firstChannel + column);
      Lanes lanes(kernel, channel, kernel.target.lanes);
      if (!nn::exactDiv(out[1], kernel.target.lanes))
        lanes = lanes.upTo(out[1] - channel);
      transformGrid(
          high, wide,
          [&](int64_t y, int64_t x) {
            return loadVector(kernel, products.base,
                              (y * wide + x) * productPlane + slot * productFloats + column,
                              micro.factors.sumType);
          },
          [&](const Values &values) { return transformOutput(kernel, vertical.output, values); },
          [&](const Values &values) { return transformOutput(kernel, horizontal.output, values); },
          [&](int64_t y, const Values &row) {
            SmallVector<Epilogue::Sum> sums;
            for (int64_t x = tile.width; x-- > 0;)
              sums.push_back(
                  {restore(row[x]), {origin[0], channel, clamped(2, y), clamped(3, x)}, lanes});
            epilogue.store(sums);
          });
    };
    Expr columns = nn::exactDiv(out[1], micro.panelWidth())
                       ? micro.panelWidth()
                       : nn::min(out[1] - firstChannel, micro.panelWidth());
    kernel.loop(0, columns, finishChannels, kernel.target.lanes);
  }

  Kernel &kernel;
  nn::ConvOp conv;
  WinogradTile tile;
  Microkernel micro;
  WinogradTransform vertical, horizontal;
  Shape in, out;
  ArrayRef<int64_t> dilations;
  /// Images, and patches down and across one.
  Shape grid;
  Expr panels;
  /// The points of a transformed patch.
  int64_t high, wide;
  int64_t depth, words, rowFloats, productFloats, samplePlane, productPlane;
  Array products, samples;
  std::optional<PairedRows> paired;
};

} // namespace

void generateWinograd(Kernel &kernel, nn::ConvOp conv) {
  WinogradGenerator(kernel, conv).generate();
}

} // namespace remx::cpu
