#include "compiler/optimize/CostModel.h"

#include "compiler/Winograd.h"
#include "compiler/optimize/Refolding.h"
#include "compiler/optimize/Splitting.h"

#include "llvm/Support/MathExtras.h"

namespace remx {
namespace {

// A core that starts two vector multiply-adds and two loads a cycle, as all current x86 cores do.
constexpr double issueWidth = 2;
constexpr double multiplyAddLatency = 4;
/// Measured on Zen 2, where the three additions for each multiplication set the pace.
constexpr double pairedShortsRate = 1.24;
constexpr double l2BytesPerCycle = 44;
constexpr double l3BytesPerCycle = 20;
constexpr double memoryBytesPerCycle = 8;
/// Rows that each need a pointer of their own must leave general registers for the loop.
constexpr int64_t maxRowPointers = 10;
// Rounding error grows with the root of the number of terms in a sum. These keep a layer's error
// below 1e-5 of its largest output.
constexpr int64_t maxPairedDepth = 8192;
constexpr int64_t maxPairedWinogradDepth = 1024;
constexpr int64_t maxLargeTransformDepth = 2048;
constexpr double maxErrorGrowth = 9, maxDeepErrorGrowth = 3;

double tilesFor(int64_t extent, int64_t size) { return double(llvm::divideCeil(extent, size)); }

/// A register tile, and the method of its product.
struct Method {
  RegisterTile tile;
  bool paired = false;
  int64_t factorsPerWord = 1;
  /// The vectors of sums that take a step in each cycle.
  double rate = issueWidth;
  bool pairsWords = false;

  bool isStaged() const { return paired || factorsPerWord > 1; }

  /// The cycles to fill the tile with sums of `depth` products and store it.
  double cycles(int64_t depth, const Target &target) const {
    auto sums = double(tile.rows * tile.vectors);
    auto loads = double(tile.rows + tile.vectors);
    double feeding =
        std::max(loads / issueWidth, double(tile.vectors * target.lanes * 4) / l2BytesPerCycle);
    // Loads are never quite free, which settles ties in favour of square tiles.
    if (!paired)
      return double(depth) / double(tile.split * factorsPerWord) *
                 (std::max({sums / rate, feeding, multiplyAddLatency}) + 0.1 * loads) +
             sums * (tile.split > 1 ? 3 : 1) + 20;
    int64_t steps = depth / 3;
    return double(steps) * (std::max({1.05 * sums, 3 * feeding, 2 * multiplyAddLatency}) +
                            0.2 * loads + 0.9 * double(tile.vectors)) +
           double(depth % 3) * (sums / issueWidth + 0.1 * loads) + 1.5 * sums + 25;
  }

  /// The cycles to find the correction of one row, and to do that after copying and scaling it.
  double correctionCycles(int64_t depth, const Target &target) const {
    return paired ? 1.5 * tilesFor(depth / 3, target.lanes) + 1.5 : 0;
  }
  double stagingCycles(int64_t depth, const Target &target) const {
    if (factorsPerWord > 1)
      return (pairsWords ? 2.5 : 1.5) * tilesFor(depth, target.lanes * factorsPerWord) +
             (pairsWords ? 8 : 3);
    return paired ? 3.5 * tilesFor(depth, target.lanes) + 3 + 30 / double(tile.rows) +
                        correctionCycles(depth, target)
                  : 0;
  }
};

std::vector<Method> methodsFor(const ProductShape &shape, bool mayPair, const Target &target) {
  bool inShorts = shape.isInteger && shape.factorsPerWord == 2;
  // Without VNNI, their products take a register before they are added.
  int64_t registers = target.registers - (inShorts && target.byteDots.empty() ? 2 : 1);
  std::vector<Method> methods;
  for (int64_t vectors = 1; vectors <= 8; ++vectors)
    for (int64_t rows = 1; rows <= 16 && (rows + 1) * vectors <= registers; ++rows) {
      methods.push_back({.tile = {rows, vectors},
                         .factorsPerWord = shape.factorsPerWord,
                         .rate = inShorts ? target.shortDotsPerCycle : issueWidth});
      for (int64_t split : {2, 4})
        if (RegisterTile tile{rows, vectors, split}; shape.maySplit && shape.depth % split == 0 &&
                                                     shape.columns <= tile.columns(target.lanes))
          methods.push_back({tile});
      if (mayPair && shape.depth >= 3 && shape.pixels() >= 8 &&
          rows <= std::min(target.lanes, maxRowPointers) &&
          (rows + 2) * vectors + 4 <= target.registers)
        methods.push_back(inShorts ? Method{{rows, vectors}, false, 2, pairedShortsRate, true}
                                   : Method{{rows, vectors}, true});
    }
  auto pairs = [](const Method &method) { return method.paired || method.pairsWords; };
  if (shape.mustPair && llvm::any_of(methods, pairs))
    llvm::erase_if(methods, std::not_fn(pairs));
  return methods;
}

/// Cuts a paired product's steps into equal chunks that each take a small part of the L2 cache.
void chunkSteps(Choice<DirectTile> &choice, int64_t depth, const Target &target) {
  int64_t limit = target.l2Bytes / 5 / (3 * choice.tile.registers.columns(target.lanes) * 4);
  int64_t steps = depth / 3;
  auto chunks = int64_t(tilesFor(steps, limit));
  choice.tile.chunk = int64_t(tilesFor(steps, chunks));
  choice.pairedSteps = chunks * choice.tile.chunk;
}

/// The largest divisor of the depth whose panel of weights takes a small part of the L2 cache.
int64_t chunkFor(const ProductShape &shape, const RegisterTile &tile, const Target &target) {
  int64_t limit = target.l2Bytes / 4 / (shape.taps() * tile.vectors * target.lanes * 4);
  if (!shape.staticDepth || shape.depth <= limit || shape.pixels() <= tile.rows)
    return 0;
  for (int64_t chunk = limit; chunk >= 32; --chunk)
    if (shape.depth % chunk == 0 && chunk % tile.split == 0)
      return chunk;
  return 0;
}

/// Work and streaming overlap, but not perfectly.
double overlapped(double work, double streaming) {
  return std::max(work, streaming) + 0.25 * std::min(work, streaming);
}

int64_t countPatches(const ProductShape &shape, int64_t height, int64_t width) {
  return shape.images * patchesAlong(shape.height, height, shape.dilationHeight).constantTerm() *
         patchesAlong(shape.width, width, shape.dilationWidth).constantTerm();
}

double winogradCycles(const ProductShape &shape, const WinogradTile &tile, int64_t patches,
                      const Method &method, const Target &target) {
  int64_t high = (tile.height - 1) * shape.strideHeight + shape.windowHeight;
  int64_t wide = (tile.width - 1) * shape.strideWidth + shape.windowWidth;
  auto points = double(high * wide);
  int64_t panelWidth = tile.registers.columns(target.lanes);
  double panels = tilesFor(shape.columns, panelWidth);
  double products = points * tilesFor(patches, tile.registers.rows) *
                    (panels * method.cycles(shape.depth, target) +
                     double(tile.registers.rows) * method.correctionCycles(shape.depth, target));

  // Each point is loaded, combined along both axes, and stored.
  double perPoint = 1.2 + 0.12 * double(high + wide);
  // Half-transformed points that find no register take a trip through the stack.
  if (high * wide > 3 * target.registers / 2 && shape.strideHeight * shape.strideWidth > 1)
    perPoint += 2;
  int64_t words = shape.depth / shape.factorsPerWord;
  double scratchBytes = points * double(tile.block * (words + panelWidth)) * 4;
  double weightBytes = points * panels * double(panelWidth * shape.depth * shape.weightBytes);
  auto l2Bytes = double(target.l2Bytes);
  if (scratchBytes > 0.75 * l2Bytes)
    perPoint += double(target.lanes) * 4 / l3BytesPerCycle;
  double transforms = points * double(patches) * perPoint *
                      (tilesFor(words, target.lanes) + tilesFor(shape.columns, target.lanes));

  if (method.paired)
    transforms += double(patches) * (1.2 * points * tilesFor(shape.depth, target.lanes) + 30);

  // Nothing hides the wait for an image that no cache holds.
  auto inputBytes = double((shape.isInteger ? 1 : 4) * shape.pixels() * shape.depth);
  if (inputBytes > 8 * l2Bytes)
    transforms += inputBytes / memoryBytesPerCycle;

  double blocks = tilesFor(patches, tile.block);
  double streaming = weightBytes / memoryBytesPerCycle;
  if (weightBytes + scratchBytes > 0.85 * l2Bytes)
    streaming += (blocks - 1) * weightBytes / l3BytesPerCycle;
  return overlapped(products, streaming) + transforms + 100 * blocks;
}

/// The numbers of outputs that a transform of one axis may have, each with its growth in error.
std::vector<std::pair<int64_t, double>> transformsFor(int64_t window, int64_t stride) {
  std::vector<std::pair<int64_t, double>> sizes;
  for (int64_t size = window == 1 ? 1 : 2;
       size <= (window == 1 ? 1 : 6) &&
       (size - 1) * stride + window <= WinogradTransform::maxPoints;
       ++size)
    sizes.emplace_back(size, WinogradTransform(size, window, stride).errorGrowth());
  return sizes;
}

/// The heights and widths of the patches that are accurate enough.
std::vector<std::pair<int64_t, int64_t>> patchSizesFor(const ProductShape &shape) {
  double maxGrowth =
      shape.depth > maxLargeTransformDepth || shape.isCoarse ? maxDeepErrorGrowth : maxErrorGrowth;
  auto isExact = [&](int64_t height, int64_t width) {
    return std::max(height + shape.windowHeight, width + shape.windowWidth) - 1 <=
               WinogradTransform::maxExactPoints &&
           staysExact(WinogradTransform::exact(height, shape.windowHeight),
                      WinogradTransform::exact(width, shape.windowWidth), shape.depth);
  };
  std::vector<std::pair<int64_t, int64_t>> sizes;
  for (auto [height, downward] : transformsFor(shape.windowHeight, shape.strideHeight))
    for (auto [width, sideways] : transformsFor(shape.windowWidth, shape.strideWidth))
      if (shape.isInteger ? isExact(height, width) : downward * sideways <= maxGrowth)
        sizes.emplace_back(height, width);
  return sizes;
}

} // namespace

ProductShape ProductShape::of(nn::ConvOp conv, const nn::Hints &typical) {
  auto size = [&](const nn::Expr &extent) { return std::max<int64_t>(typical(extent), 1); };
  nn::Shape out = nn::shapeOf(conv.getResult());
  auto groups = int64_t(conv.getGroups());
  return {.images = size(out[0]),
          .height = size(out[2]),
          .width = size(out[3]),
          .depth = size(nn::shapeOf(conv.getInput())[1]) / groups,
          .columns = size(out[1]) / groups,
          .windowHeight = conv.getWindow()[0],
          .windowWidth = conv.getWindow()[1],
          .strideHeight = conv.getStrides()[0],
          .strideWidth = conv.getStrides()[1],
          .dilationHeight = conv.getDilations()[0],
          .dilationWidth = conv.getDilations()[1],
          .staticWidth = out[3].isConstant(),
          .staticRows = conv.getType().hasStaticShape(),
          .padded = conv.readsPadding(),
          .pointwise = conv.isPointwise(),
          .isInteger = conv.isInteger()};
}

ProductShape ProductShape::of(nn::MatmulOp matmul, const nn::Hints &typical) {
  auto size = [&](const nn::Expr &extent) { return std::max<int64_t>(typical(extent), 1); };
  nn::Shape in = nn::shapeOf(matmul.getInput());
  bool sharedWeights = nn::shapeOf(matmul.getWeights()).size() == 2;
  nn::Expr rows = sharedWeights ? nn::product(llvm::ArrayRef(in).drop_back()) : in[in.size() - 2];
  return {.width = size(rows),
          .depth = size(in.back()),
          .columns = size(nn::shapeOf(matmul.getResult()).back()),
          .staticRows = rows.isConstant(),
          .staticDepth = in.back().isConstant(),
          .isInteger = matmul.isInteger()};
}

ProductShape ProductShape::inWords(int64_t count, int64_t bytes) const {
  ProductShape shape = *this;
  shape.factorsPerWord = count;
  shape.weightBytes = bytes;
  shape.maySplit = shape.mayPair = false;
  return shape;
}

ProductShape ProductShape::inBytes(int64_t count, bool spareAdders) const {
  ProductShape shape = inWords(count, 1);
  shape.mayPair = spareAdders && count == 2 && depth % 4 == 0;
  return shape;
}

Choice<DirectTile> bestDirect(const ProductShape &shape, const Target &target) {
  Choice<DirectTile> best;
  int64_t depth = shape.depth * shape.taps();
  for (const Method &method : methodsFor(shape, shape.mayPair && depth <= maxPairedDepth, target))
    for (bool withinRow : {false, true}) {
      const RegisterTile &tile = method.tile;
      if (withinRow && (shape.pointwise || (shape.staticWidth && tile.rows > shape.width)))
        continue;
      bool evenlySpaced =
          !shape.padded && (withinRow ? shape.staticWidth : shape.pointwise && shape.staticRows);
      if (!evenlySpaced && tile.rows > maxRowPointers)
        continue;
      double rowTiles = withinRow
                            ? double(shape.images * shape.height) * tilesFor(shape.width, tile.rows)
                            : tilesFor(shape.pixels(), tile.rows);
      double addressing = double(tile.rows) * ((withinRow || shape.pointwise ? 0 : 3) +
                                               (shape.padded ? 1.0 * double(shape.taps()) : 0));
      double panels = tilesFor(shape.columns, tile.columns(target.lanes));
      double staging =
          double(tile.rows) * method.stagingCycles(depth, target) * (shape.taps() > 1 ? 1.5 : 1);
      double rescaling = shape.isInteger ? 2.0 * double(tile.rows * tile.vectors) : 0;
      double work = rowTiles * (panels * (method.cycles(depth, target) + rescaling) + staging +
                                addressing * (method.isStaged() ? 1 : panels));
      double weightBytes = panels * double(tile.columns(target.lanes) * depth * shape.weightBytes);
      double cycles = overlapped(work, weightBytes / memoryBytesPerCycle);
      if (cycles >= best.cycles)
        continue;
      best = {{tile, method.isStaged() ? 0 : chunkFor(shape, tile, target), withinRow}, cycles};
      best.tile.pairsWords = method.pairsWords;
      if (method.paired)
        chunkSteps(best, depth, target);
    }
  return best;
}

DirectTile skippingTile(const ProductShape &shape, const Target &target) {
  // The processor prefetches past the end of each run of weights, so runs must be long.
  constexpr int64_t longestRun = 1024;
  double panels = std::max(tilesFor(shape.columns, longestRun), 2.0);
  return {.registers = {1, int64_t(std::ceil(tilesFor(shape.columns, target.lanes) / panels))},
          .skipsZeros = 1};
}

Choice<WinogradTile> bestWinograd(const ProductShape &shape, const Target &target) {
  Choice<WinogradTile> best;
  std::vector<Method> methods =
      methodsFor(shape, shape.mayPair && shape.depth <= maxPairedWinogradDepth, target);
  for (auto [height, width] : patchSizesFor(shape)) {
    int64_t patches = countPatches(shape, height, width);
    for (const Method &method : methods)
      for (int64_t block = method.tile.rows; block <= 64; block += method.tile.rows) {
        WinogradTile tile{method.tile, height, width, block};
        if (double cycles = winogradCycles(shape, tile, patches, method, target);
            cycles < best.cycles)
          best = {tile, cycles, method.paired ? shape.depth / 3 : 0};
      }
  }
  return best;
}

Choice<WinogradTile> bestLateWinograd(const ProductShape &shape, const Target &target) {
  Choice<WinogradTile> best;
  if (shape.strided() || shape.dilated() || shape.weightBytes != 4)
    return best;
  for (auto [height, width] : patchSizesFor(shape)) {
    int64_t high = height + shape.windowHeight - 1;
    int64_t wide = width + shape.windowWidth - 1;
    int64_t patches = countPatches(shape, height, width);
    int64_t block = std::min(patches, (target.registers - shape.windowWidth - 5) / wide);
    if (block < 1)
      continue;
    double step = 1.2 * (double(block * wide + shape.taps()) + 0.5 * double(wide)) / issueWidth;
    double vectors = tilesFor(shape.columns, target.lanes) * double(shape.depth);
    double cycles =
        overlapped(tilesFor(patches, block) * vectors * double(high) * step,
                   vectors * double(shape.taps() * target.lanes * 4) / memoryBytesPerCycle) +
        3 * double(patches * high * wide) * tilesFor(shape.depth + shape.columns, target.lanes);
    if (cycles < best.cycles)
      best = {{{block, 1}, height, width, block, /*lateWeights=*/1}, cycles};
  }
  return best;
}

double spaceToDepthCycles(ProductShape shape, const Target &target) {
  shape.depth *= shape.strideHeight * shape.strideWidth;
  shape.windowHeight = int64_t(tilesFor(shape.windowHeight, shape.strideHeight));
  shape.windowWidth = int64_t(tilesFor(shape.windowWidth, shape.strideWidth));
  shape.strideHeight = shape.strideWidth = 1;
  shape.padded = false;
  double copying = 8 * double(shape.pixels()) * tilesFor(shape.depth, target.lanes);
  return copying + bestWinograd(shape, target).cycles;
}

double tapsAsFiltersCycles(ProductShape shape, const Target &target) {
  double summing = 1.5 * double(shape.pixels() * shape.taps());
  shape.columns *= shape.taps();
  shape.windowHeight = shape.windowWidth = 1;
  shape.padded = false;
  shape.pointwise = true;
  return summing + bestDirect(shape, target).cycles;
}

double subpixelCycles(ProductShape shape, int64_t factor, const Target &target) {
  shape.columns *= factor * factor;
  shape.windowHeight = subpixelWindow(shape.windowHeight, factor);
  shape.windowWidth = subpixelWindow(shape.windowWidth, factor);
  shape.height = shape.height / factor + 1;
  shape.width = shape.width / factor + 1;
  // Spreading out the result costs about what upsampling the input did.
  return std::min(bestWinograd(shape, target).cycles, bestDirect(shape, target).cycles);
}

Choice<int64_t> bestWindowSplit(const ProductShape &shape, const Target &target) {
  // Each piece is a kernel to compile.
  constexpr size_t maxPieces = 16;
  Choice<int64_t> best;
  for (int64_t limit : {3, 4, 7}) {
    llvm::SmallVector<int64_t> heights = windowPieces(shape.windowHeight, limit);
    llvm::SmallVector<int64_t> widths = windowPieces(shape.windowWidth, limit);
    if (size_t count = heights.size() * widths.size(); count == 1 || count > maxPieces)
      continue;
    double cycles = 0;
    ProductShape piece = shape;
    for (int64_t height : heights)
      for (int64_t width : widths) {
        std::tie(piece.windowHeight, piece.windowWidth) = std::pair(height, width);
        double summing = 8 * double(shape.pixels()) * tilesFor(shape.columns, target.lanes);
        cycles += bestWinograd(piece, target).cycles + summing;
      }
    if (cycles < best.cycles)
      best = {limit, cycles};
  }
  return best;
}

double fastestCycles(ProductShape shape, bool inIntegers, const Target &target) {
  shape.isInteger = inIntegers;
  shape.maySplit = true;
  shape.mayPair = target.spareAdders;
  ProductShape bytes =
      shape.inBytes(target.byteDots.empty() ? 2 : 4, target.hasSpareIntegerAdders());
  double cycles = bestDirect(inIntegers ? bytes : shape, target).cycles;
  if (!shape.suitsWinograd())
    return cycles;
  if (inIntegers)
    return std::min(cycles, bestWinograd(shape.inWords(2, 2), target).cycles);
  return std::min(
      {cycles, bestWinograd(shape, target).cycles, bestLateWinograd(shape, target).cycles});
}

Choice<PlanarTile> bestPlanar(const ProductShape &shape, const Target &target) {
  int64_t stride = shape.strideWidth;
  Choice<PlanarTile> best;
  for (int64_t filters = 1; filters <= target.lanes; ++filters)
    for (int64_t vectors = 1; vectors <= 4 && (filters + 1) * vectors + 3 <= target.registers;
         ++vectors) {
      if (shape.columns % filters != 0)
        continue;
      auto sums = double(filters * vectors);
      // Unaligned vectors straddle two cache lines.
      auto loads = double(filters + 2 * vectors * stride);
      double step =
          std::max({sums / issueWidth, loads / issueWidth, multiplyAddLatency}) + 0.1 * loads;
      auto width = double(llvm::PowerOf2Ceil(std::max<int64_t>(filters, 4)));
      double storing =
          double(vectors) * (width * std::log2(width) / issueWidth + 1.5 * double(target.lanes));
      double cycles = double(shape.images * shape.height) * tilesFor(shape.columns, filters) *
                      tilesFor(shape.width, vectors * target.lanes) *
                      (double(shape.depth * shape.taps()) * step + storing + 20);
      if (cycles < best.cycles)
        best = {{vectors, filters}, cycles};
    }
  return best;
}

DepthwiseTile bestDepthwise(const ProductShape &shape, int64_t channels, const Target &target) {
  DepthwiseTile best{1,
                     std::clamp<int64_t>(int64_t(llvm::PowerOf2Ceil(channels)), 4, target.lanes)};
  auto cycles = [&](int64_t pixels) {
    return tilesFor(shape.width, pixels) * double(pixels + shape.windowWidth);
  };
  int64_t limit = std::min(target.registers / 2, shape.staticWidth ? shape.width : 8);
  for (int64_t pixels = 2; pixels <= limit; ++pixels)
    if (cycles(pixels) < cycles(best.pixels))
      best.pixels = pixels;
  return best;
}

RegisterTile bestRecurrent(int64_t sequences, int64_t hidden, int64_t gates, const Target &target) {
  Choice<RegisterTile> best;
  for (const Method &method : methodsFor({}, /*mayPair=*/false, target)) {
    const RegisterTile &tile = method.tile;
    if (tile.vectors % gates != 0 || tile.rows > maxRowPointers)
      continue;
    double cycles = tilesFor(sequences, tile.rows) *
                    tilesFor(hidden, tile.vectors / gates * target.lanes) *
                    method.cycles(hidden, target);
    if (cycles < best.cycles)
      best = {tile, cycles};
  }
  return best.tile;
}

} // namespace remx
