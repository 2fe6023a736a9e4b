// Estimates the cycles of each generated algorithm, and finds its best tile. It reads nothing but
// extents and the target's description.
#pragma once

#include "compiler/Target.h"
#include "compiler/Tiles.h"
#include "dialects/nn/Hints.h"

#include <optional>

namespace remx {

/// A convolution at its typical shape. A matmul is one with a 1x1 window over a single row.
struct ProductShape {
  int64_t images = 1, height = 1, width = 1;
  /// Input and output channels of one group.
  int64_t depth = 1, columns = 1;
  int64_t windowHeight = 1, windowWidth = 1, strideHeight = 1, strideWidth = 1;
  int64_t dilationHeight = 1, dilationWidth = 1;
  bool staticWidth = true, staticRows = true, staticDepth = true;
  /// Whether each window's position must be checked against the input's edges.
  bool padded = false;
  /// Whether consecutive pixels are evenly spaced in the input, even across the end of a row.
  bool pointwise = true;
  /// Whether a tile may split its depth between lanes, and whether the product may be paired.
  bool maySplit = false, mayPair = false;
  /// Whether it is paired wherever it may be.
  bool mustPair = false;
  bool isInteger = false;
  /// The steps of the depth that share a lane, and the size of each weight.
  int64_t factorsPerWord = 1, weightBytes = 4;
  /// Whether the weights are too coarse for the larger Winograd transforms.
  bool isCoarse = false;

  /// The geometry alone: no tile is split or paired.
  static ProductShape of(nn::ConvOp conv, const nn::Hints &typical);
  static ProductShape of(nn::MatmulOp matmul, const nn::Hints &typical);
  /// The same, for factors that fill a word `count` at a time.
  ProductShape inWords(int64_t count, int64_t bytes) const;
  /// The same for a direct product of bytes, whose words `spareAdders` may pair.
  ProductShape inBytes(int64_t count, bool spareAdders) const;

  int64_t pixels() const { return images * height * width; }
  bool dilated() const { return dilationHeight * dilationWidth != 1; }
  bool strided() const { return strideHeight * strideWidth != 1; }
  int64_t taps() const { return windowHeight * windowWidth; }
  bool suitsWinograd() const {
    return taps() > 1 && depth >= 8 && strideHeight <= windowHeight && strideWidth <= windowWidth &&
           !(strided() && (dilated() || isInteger));
  }
};

template <typename Tile>
struct Choice {
  Tile tile{};
  double cycles = std::numeric_limits<double>::infinity();
  /// The steps of the paired product; 0 for a plain one.
  int64_t pairedSteps = 0;
};

Choice<DirectTile> bestDirect(const ProductShape &shape, const Target &target);
DirectTile skippingTile(const ProductShape &shape, const Target &target);
/// For a shape that suits it. Infinitely slow if no transform is accurate enough, or for integers
/// exact.
Choice<WinogradTile> bestWinograd(const ProductShape &shape, const Target &target);
Choice<WinogradTile> bestLateWinograd(const ProductShape &shape, const Target &target);
/// The whole cost of a convolution after each rewrite of `Refolding.h`.
double spaceToDepthCycles(ProductShape shape, const Target &target);
double tapsAsFiltersCycles(ProductShape shape, const Target &target);
double subpixelCycles(ProductShape shape, int64_t factor, const Target &target);
/// The limit for `splitWindow` whose pieces are fastest by Winograd's algorithm.
Choice<int64_t> bestWindowSplit(const ProductShape &shape, const Target &target);
/// By the best of the algorithms above, in f32 or in integers.
double fastestCycles(ProductShape shape, bool inIntegers, const Target &target);
Choice<PlanarTile> bestPlanar(const ProductShape &shape, const Target &target);
DepthwiseTile bestDepthwise(const ProductShape &shape, int64_t channels, const Target &target);
RegisterTile bestRecurrent(int64_t sequences, int64_t hidden, int64_t gates, const Target &target);

} // namespace remx
