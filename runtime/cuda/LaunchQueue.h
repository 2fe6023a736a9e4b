// Holds launches back until something needs their results, so that a sequence which has been seen
// before can run as one CUDA graph. Sequences are compared in full, parameters and all, so that
// shapes, loops and data-dependent sizes need no special care.
#pragma once

#include "runtime/cuda/Gpu.h"

#include <list>
#include <span>
#include <vector>

namespace remx::cuda {

class LaunchQueue {
public:
  explicit LaunchQueue(const Gpu &gpu) : gpu(gpu) {}

  void add(CUfunction function, std::span<const int64_t> parameters, int64_t blocks,
           int64_t threads, int64_t sharedBytes);
  /// Puts the launches on `stream`.
  void flush(CUstream stream);
  void discard() noexcept { pending.clear(); }
  /// Whether waiting for more would leave the card idle for too long.
  bool isFull() const;

  /// Whether a graph's kernels may start early, which hides the time that a launch takes.
  bool overlaps = false;

private:
  /// For each launch: its function, blocks, threads, shared bytes, parameter count and parameters.
  using Sequence = std::vector<int64_t>;

  struct Known {
    Sequence sequence;
    /// Null until the sequence comes a second time.
    std::shared_ptr<CUgraphExec_st> graph;
  };

  template <typename Visit>
  void forEachLaunch(Visit visit);
  std::shared_ptr<CUgraphExec_st> record();

  const Gpu &gpu;
  Sequence pending;
  /// The most recently used comes first.
  std::list<Known> known;
  size_t knownWords = 0;
};

} // namespace remx::cuda
