// Presents a run's threads to oneDNN as a thread pool.
#pragma once

#include "runtime/core/Plugin.h"

#include <oneapi/dnnl/dnnl_threadpool_iface.hpp>

namespace remx::onednn {

class HostThreads final : public dnnl::threadpool_interop::threadpool_iface {
public:
  /// Uses `next` until another is attached.
  void attach(plugin::Host &next) { host = &next; }

  int get_num_threads() const override { return host ? host->threadCount() : 1; }
  bool get_in_parallel() const override { return inParallel; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  /// This build of oneDNN uses no barriers, so one thread may run several of the tasks in turn.
  void parallel_for(int count, const std::function<void(int, int)> &task) override {
    Tasks tasks{task, count};
    const auto *frame = reinterpret_cast<const int64_t *>(&tasks);
    if (inParallel) {
      runTasks(frame, 0, count, nullptr);
      return;
    }
    inParallel = true;
    host->parallelize(runTasks, frame, count);
    inParallel = false;
  }

private:
  struct Tasks {
    const std::function<void(int, int)> &run;
    int count;
  };

  static void runTasks(const int64_t *frame, int64_t begin, int64_t end, void *) {
    const auto &tasks = *reinterpret_cast<const Tasks *>(frame);
    for (int64_t i = begin; i < end; ++i)
      tasks.run(static_cast<int>(i), tasks.count);
  }

  plugin::Host *host = nullptr;
  /// Only the calling thread writes it, and never while tasks run.
  bool inParallel = false;
};

} // namespace remx::onednn
