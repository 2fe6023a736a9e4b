// The `tile` attribute of a product on a GPU.
#pragma once

#include <cstdint>

namespace remx::cuda {

constexpr int64_t warpThreads = 32, blockThreads = 256;
/// The elements of the widest access to memory, for 32-bit types.
constexpr int64_t packLength = 4;

/// The part of the result that one block of threads computes. Weights are (groups, window height,
/// window width, channels, filters) for a convolution, and plain for a matmul.
struct BlockTile {
  int64_t rows = 64, columns = 64;
  /// How much of the sum is in shared memory at a time.
  int64_t depth = 16;
  /// One thread keeps this many rows, of `packLength` columns.
  int64_t threadRows = 4;

  int64_t threadsPerCopy() const { return rows / threadRows * (columns / packLength); }
  /// Threads that a small tile leaves over keep further copies of it, and share out its depth.
  int64_t copies() const { return blockThreads / threadsPerCopy(); }
};

} // namespace remx::cuda
