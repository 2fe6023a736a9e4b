// Convolution and matmul as one tiled product. Rows are output pixels, or the rows of a matrix;
// columns are output channels; the sum runs over the window and the input channels. Nothing is
// copied: each row of a tile has a pointer into the input, or to zeros where its tap is padding.
//
//   for each block of row tiles        the block's input stays in cache
//     for each panel of columns
//       for each chunk of channels     the chunk's weights stay in L2, and the next are prefetched
//         for each tile of the block
//           for each tap: microkernel
#include "compiler/cpu/Epilogue.h"
#include "compiler/cpu/Microkernel.h"

using namespace mlir;

namespace remx::cpu {
namespace {

/// Where one row of a tile reads for one tap.
struct Source {
  /// The indices of its first channel in the input.
  Shape indices;
  /// At least zero unless the tap is padding.
  Shape inside;
};

/// What tells a convolution from a matmul.
struct Product {
  Value input, weights;
  /// Axes with weights of their own, and the axes of the rows.
  Shape batch, rows;
  int64_t groups = 1;
  /// Of one group.
  Expr depth, columns;
  std::array<int64_t, 2> window{1, 1};
  size_t channelAxis = 0;
  /// Given the batch and row position, the tap and the channel.
  std::function<Source(const Shape &, ArrayRef<Expr>, const Expr &)> source;
};

class DirectGenerator {
public:
  DirectGenerator(Kernel &kernel, Product description, const DirectTile &tile, Epilogue epilogue)
      : kernel(kernel), product(std::move(description)), tile(tile), epilogue(epilogue),
        micro(kernel, tile.registers), chunk(tile.chunk ? tile.chunk : product.depth),
        chunks(tile.chunk ? nn::floorDiv(product.depth, chunk) : 1),
        stepsPerChunk(chunk * product.window[0] * product.window[1]),
        panelsPerGroup(nn::ceilDiv(product.columns, micro.panelWidth())),
        panels(panelsPerGroup * product.groups),
        run(tile.withinRow ? product.rows.back() : nn::product(product.rows)),
        tilesPerRun(nn::ceilDiv(run, tile.registers.rows)),
        tiles(tile.withinRow ? nn::product(ArrayRef(product.rows).drop_back()) * tilesPerRun
                             : tilesPerRun) {}

  void generate() {
    kernel.launch.algorithm = "direct";
    kernel.launch.cycles =
        nn::product(product.batch) * tiles * panels * (micro.cycles(stepsPerChunk * chunks) + 30);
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
    int64_t l2Floats = kernel.target.l2Bytes / 4;
    int64_t weightFloats = kernel.typical(panels * chunks * stepsPerChunk) * micro.panelWidth();
    int64_t tileFloats = std::max<int64_t>(
        1, tile.registers.rows * kernel.typical(product.depth) * product.groups * product.window[0]);
    int64_t tileCount = std::max<int64_t>(1, kernel.typical(tiles));
    panelsOutermost = weightFloats > tileFloats * tileCount / product.window[0];
    bool weightsStayCached = weightFloats <= l2Floats / 2;
    // With the weights in L2, a block's input can stay in L1. Otherwise it must be large enough to
    // pay for streaming them.
    int64_t largest = weightsStayCached && !panelsOutermost ? 4096 / tileFloats
                      : panelsOutermost                     ? 64
                                                            : l2Floats / 3 / tileFloats;
    largest = std::clamp<int64_t>(largest, weightsStayCached ? 1 : 8, 64);
    blockTiles = int64_t(llvm::divideCeil(tileCount, llvm::divideCeil(tileCount, largest)));
    if (!tiles.isConstant())
      blockTiles = largest;
    if (panelsOutermost || !weightsStayCached)
      prefetchFloats = int64_t(llvm::divideCeil(micro.panelWidth(), std::min(blockTiles, tileCount)));
  }

  /// The position of each row of a tile. Past the end, rows are repeated rather than left out.
  SmallVector<Shape> rowPositions(const Shape &batch, const Expr &number) {
    int64_t count = tile.registers.rows;
    Expr line = tile.withinRow ? nn::floorDiv(number, tilesPerRun) : 0;
    Expr start = (number - line * tilesPerRun) * count;
    bool whole = nn::exactDiv(run, count).has_value();
    bool canStepBack = run.isConstant() && run.constantTerm() >= count;
    start = kernel.let(whole || !canStepBack ? start : nn::min(start, run - count));
    if (whole || canStepBack)
      kernel.ranges.set(idOf(start), run - count + 1);

    Shape prefix = batch;
    if (tile.withinRow)
      for (const Expr &index : nn::delinearize(line, ArrayRef(product.rows).drop_back()))
        prefix.push_back(index == 0 ? index : kernel.let(index));
    SmallVector<Shape> positions;
    for (int64_t row = 0; row < count; ++row) {
      Expr at = whole || canStepBack ? start + row : kernel.let(nn::min(start + row, run - 1));
      llvm::append_range(positions.emplace_back(prefix),
                         tile.withinRow ? Shape{at} : nn::delinearize(at, product.rows));
    }
    return positions;
  }

  Values rowPointers(ArrayRef<Shape> positions, ArrayRef<Expr> tap, const Expr &channel) {
    const Array &input = kernel.arrayOf(product.input);
    return llvm::map_to_vector(positions, [&](const Shape &position) {
      Source source = product.source(position, tap, channel);
      Value pointer = kernel.advance(input.base, kernel.f32, input.offsetOf(source.indices));
      Value inside = kernel.test(source.inside);
      return inside ? kernel.make<arith::SelectOp>(inside, pointer, kernel.zeros(chunk.constantTerm()))
                    : pointer;
    });
  }

  void multiplyTile(const Shape &batch, const Expr &number, const Expr &inBlock, const Expr &panel,
                    const Expr &part) {
    SmallVector<Shape> positions = rowPositions(batch, number);
    Expr group = product.groups == 1 ? 0 : nn::floorDiv(panel, panelsPerGroup);
    const Array &weights = kernel.arrayOf(product.weights);
    Expr chunkFloats = stepsPerChunk * micro.panelWidth();
    Expr chunkStart = weights.offsetOf(batch) + (panel * chunks + part) * chunkFloats;
    Expr slot = inBlock * micro.floats();

    Values sums = micro.zeros();
    if (chunks != 1)
      sums = kernel.choose(
          kernel.test(part - 1), ValueRange(sums).getTypes(),
          [&] { return micro.load(partialSums, slot); }, [&] { return sums; });
    sums = kernel.loop(0, product.window[0], sums, [&](const Expr &y, const Values &outer) {
      return kernel.loop(0, product.window[1], outer, [&](const Expr &x, const Values &inner) {
        Expr step = (y * product.window[1] + x) * chunk;
        Expr ahead = chunkStart + chunkFloats + (inBlock * stepsPerChunk + step) * prefetchFloats;
        return micro.accumulate(
            inner, rowPointers(positions, {y, x}, group * product.depth + part * chunk),
            kernel.arrayOf(product.input).strides[product.channelAxis],
            kernel.advance(weights.base, kernel.f32, chunkStart + step * micro.panelWidth()), chunk,
            {kernel.advance(weights.base, kernel.f32, ahead), prefetchFloats});
      });
    });
    kernel.when(
        kernel.test(part - chunks + 1),
        [&] { finishTile(sums, positions, group, panel - group * panelsPerGroup); },
        [&] { micro.store(sums, partialSums, slot); });
  }

  void finishTile(const Values &sums, ArrayRef<Shape> positions, const Expr &group,
                  const Expr &panelInGroup) {
    int64_t width = kernel.target.lanes;
    SmallVector<std::pair<Expr, Lanes>> columns;
    for (int64_t v = 0; v < tile.registers.vectors; ++v) {
      Expr column = panelInGroup * micro.panelWidth() + v * width;
      Expr channel = kernel.let(group * product.columns + column);
      Lanes lanes(kernel, channel, width);
      bool whole = nn::exactDiv(product.columns, micro.panelWidth()).has_value();
      columns.emplace_back(channel, whole ? lanes : lanes.upTo(product.columns - column));
    }
    SmallVector<Epilogue::Sum> results;
    for (const Shape &row : positions)
      for (const auto &[channel, lanes] : columns) {
        Shape position = row;
        position.insert(position.begin() + product.channelAxis, channel);
        results.push_back({sums[results.size()], position, lanes});
      }
    epilogue.store(results);
  }

  Kernel &kernel;
  Product product;
  DirectTile tile;
  Epilogue epilogue;
  Microkernel micro;
  Expr chunk, chunks, stepsPerChunk, panelsPerGroup, panels;
  /// The rows that tiles cut up without a break, the tiles in one such run, and the tiles in all.
  Expr run, tilesPerRun, tiles;
  bool panelsOutermost = false;
  int64_t blockTiles = 1, prefetchFloats = 0;
  Array partialSums;
};

} // namespace

void generateDirect(Kernel &kernel, nn::ConvOp conv) {
  Shape in = nn::shapeOf(conv.getInput());
  Shape out = nn::shapeOf(conv.getResult());
  auto groups = int64_t(conv.getGroups());
  auto source = [&](const Shape &pixel, ArrayRef<Expr> tap, const Expr &channel) {
    Source result{{pixel[0], channel}};
    for (size_t axis : {0, 1}) {
      Expr at = pixel[axis + 1] * conv.getStrides()[axis] + tap[axis] * conv.getDilations()[axis] -
                conv.getPads()[axis];
      result.indices.push_back(at);
      if (conv.getPads()[axis] > 0)
        result.inside.push_back(at);
      if (conv.readsPastEnd(axis))
        result.inside.push_back(in[axis + 2] - 1 - at);
    }
    return result;
  };
  Product product{.input = conv.getInput(),
                  .weights = conv.getWeights(),
                  .rows = {out[0], out[2], out[3]},
                  .groups = groups,
                  .depth = nn::floorDiv(in[1], groups),
                  .columns = nn::floorDiv(out[1], groups),
                  .window = {conv.getWindow()[0], conv.getWindow()[1]},
                  .channelAxis = 1,
                  .source = source};
  DirectGenerator(kernel, product, tileOf<DirectTile>(conv), Epilogue(kernel, conv, 1)).generate();
}

void generateDirect(Kernel &kernel, nn::MatmulOp matmul) {
  Shape out = nn::shapeOf(matmul.getResult());
  size_t last = out.size() - 1;
  size_t batchRank = nn::shapeOf(matmul.getWeights()).size() - 3;
  auto source = [](const Shape &row, ArrayRef<Expr>, const Expr &channel) {
    Source result{row};
    result.indices.push_back(channel);
    return result;
  };
  Product product{.input = matmul.getInput(),
                  .weights = matmul.getWeights(),
                  .batch = Shape(ArrayRef(out).take_front(batchRank)),
                  .rows = Shape(ArrayRef(out).slice(batchRank, last - batchRank)),
                  .depth = nn::shapeOf(matmul.getInput()).back(),
                  .columns = out.back(),
                  .channelAxis = last,
                  .source = source};
  DirectGenerator(kernel, product, tileOf<DirectTile>(matmul), Epilogue(kernel, matmul, last))
      .generate();
}

} // namespace remx::cpu
