// Chooses how a GPU's blocks share out a product.
#pragma once

#include "compiler/Forcing.h"
#include "compiler/cuda/Tile.h"

namespace remx::cuda {

struct ProductSizes {
  int64_t batch, rows, columns, depth;
};

struct Plan {
  BlockTile tile;
  /// A result that is too small to fill the card is computed for this many parts of the depth side
  /// by side, and a second kernel adds them up.
  int64_t parts = 1;
};

/// Its `parts` divide `divisible`.
Plan bestPlan(const ProductSizes &sizes, int64_t divisible, Factors factors,
              const Forcing &forcing);

} // namespace remx::cuda
