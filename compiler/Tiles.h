// The `tile` attribute of each generated algorithm: chosen by the optimiser, obeyed by the back
// end.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <bit>
#include <cstdint>

namespace remx {

/// The block of the result that stays in registers during a product.
struct RegisterTile {
  int64_t rows = 1;
  /// The width, in vectors. Weights are packed in panels this wide, padded with zeros.
  int64_t vectors = 1;
  /// The lanes that a column takes, each summing its own share of the depth. More than one fills
  /// vectors that a few columns would leave empty. Weights then have those shares innermost.
  int64_t split = 1;

  int64_t columns(int64_t lanes) const { return vectors * lanes / split; }
};

/// Weights: (groups, panels, chunks, window height, window width, chunk, panel width) for a
/// convolution, and (batch..., panels, depth, panel width) for a matmul. With the `dots` algorithm
/// a step of the depth is a word of several channels, which lie side by side for each column.
struct DirectTile {
  RegisterTile registers;
  /// How many input channels, or paired steps, are summed before the next rows have their turn; 0
  /// for all.
  int64_t chunk = 0;
  /// Whether a tile stays within one row of the image, rather than running on into the next.
  int64_t withinRow = 0;
  /// Whether the weights that meet a zero of the input are left unread. The sums are then in
  /// memory.
  int64_t skipsZeros = 0;
  /// Whether each two words of integers take one multiplication, as in `Paired.h`.
  int64_t pairsWords = 0;
};

/// Weights: (panels, points of a transformed patch, input channels, panel width). Integers are i16,
/// in words of two channels as for `dots`.
struct WinogradTile {
  RegisterTile registers;
  /// The output pixels of one patch.
  int64_t height = 1, width = 1;
  /// The patches that are transformed together; a multiple of `registers.rows`.
  int64_t block = 1;
  /// Whether the weights are transformed in registers, as they are used. They are then stored as
  /// (1, panels, input channels, window height, window width, 1, panel width).
  int64_t lateWeights = 0;
};

/// Weights: (window height, window width, channels).
struct DepthwiseTile {
  int64_t pixels = 1, lanes = 1;
};

/// Weights: (window height, channels, window width, filters).
struct PlanarTile {
  /// Vectors of pixels, and a divisor of the number of filters.
  int64_t vectors = 1, filters = 1;
};

template <typename Tile>
using TileWords = std::array<int64_t, sizeof(Tile) / sizeof(int64_t)>;

template <typename Tile>
TileWords<Tile> toWords(const Tile &tile) {
  return std::bit_cast<TileWords<Tile>>(tile);
}

/// The tile of a convolution or matmul op. A missing number has its default.
template <typename Tile, typename Op>
Tile tileOf(Op op) {
  TileWords<Tile> words = toWords(Tile());
  llvm::ArrayRef<int64_t> given = op.getTile().value_or(llvm::ArrayRef<int64_t>());
  std::copy_n(given.begin(), std::min(given.size(), words.size()), words.begin());
  return std::bit_cast<Tile>(words);
}

} // namespace remx
