// The `tile` attribute of a product on a GPU.
#pragma once

#include "remx/library_calls.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>

namespace remx::cuda {

constexpr int64_t warpThreads = 32, blockThreads = 256;
/// The elements of the widest access to memory, for 32-bit types.
constexpr int64_t packLength = 4;

using library::Factors;

/// The precision that asks for each kind of factors, in their order.
constexpr llvm::StringLiteral factorNames[] = {"f32", "tf32", "f16", "bf16"};

inline Factors factorsFor(llvm::StringRef precision) {
  const auto *found = std::ranges::find(factorNames, precision);
  return found == std::end(factorNames) ? Factors::F32 : Factors(found - factorNames);
}

/// How many of them tensor cores take in a 32-bit word.
constexpr int64_t factorsPerWord(Factors factors) {
  return factors == Factors::F16 || factors == Factors::BF16 ? 2 : 1;
}

/// What a block may use on every card, without asking for more.
constexpr int64_t mostSharedBytes = 48 << 10;

/// The part of the result that one block of threads computes. Weights are (groups, window height,
/// window width, channels, filters) for a convolution, and plain for a matmul.
struct BlockTile {
  int64_t rows = 64, columns = 64;
  /// How much of the sum is copied to shared memory at a time.
  int64_t depth = 16;
  /// The sums that one thread keeps.
  int64_t threadRows = 4, threadColumns = 4;
  int64_t threads = blockThreads;
  /// Any but f32 go to the tensor cores.
  Factors factors = Factors::F32;

  /// Threads that a small tile leaves over keep further copies of it, and share out its depth.
  int64_t copies() const { return threads * threadRows * threadColumns / (rows * columns); }
};

} // namespace remx::cuda
