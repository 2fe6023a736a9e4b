// The worker threads that every module in the process shares.
#pragma once

#include "runtime/include/remx/abi.h"

#include <atomic>
#include <cstddef>
#include <vector>

namespace remx::runtime {

/// One kernel launch.
struct Job {
  abi::Kernel kernel;
  const int64_t *frame;
  int64_t items;
  /// Thread k, counting the caller as 0, gets the scratch at `scratch + k * scratchStride`.
  std::byte *scratch = nullptr;
  size_t scratchStride = 0;
};

/// Serves one caller at a time, which is what lets a launch do without locks and queues.
class ThreadPool {
public:
  static constexpr int maxThreads = 1024;

  static ThreadPool &get();

  /// The thread count for callers that name none.
  int defaultThreads();

  /// Takes the pool unless another caller has it. Never blocks.
  bool tryAcquire();
  void release();

  /// Splits a job of at least one item into min(threads, items) equal contiguous parts, and returns
  /// when each has had one call of the kernel. Part k goes to thread k, so that a core keeps its
  /// rows from one kernel to the next, unless that thread is late. The caller must hold the pool.
  void run(const Job &job, int threads) noexcept;

private:
  class Worker;

  ThreadPool();
  void grow(size_t count) noexcept;
  void resetAfterFork();

  std::atomic<bool> taken = false;
  std::atomic<int> cachedDefault = 0;
  /// Only the pool's holder touches the list. Workers live until the process ends.
  std::vector<Worker *> workers;
};

} // namespace remx::runtime
