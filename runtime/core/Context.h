// The memory that a run works in, kept from one run to the next.
#pragma once

#include "runtime/core/Buffer.h"
#include "runtime/core/DevicePlugin.h"
#include "runtime/core/Plugin.h"
#include "runtime/format/Pages.h"

#include <array>
#include <atomic>
#include <map>
#include <vector>

namespace remx::runtime {

/// Its memory only grows, so it levels off at what the largest shapes need.
struct Context {
  /// The arena, then each thread's scratch.
  format::Pages arena;
  format::Pages libraryWorkspace;
  /// What `HostTable::allocate` has given out in this run, and what sparse inputs were turned into.
  std::vector<Buffer> buffers;
  std::vector<abi::Input> inputs;
  std::vector<const abi::Input *> inputPointers;
  std::unique_ptr<plugin::Session> session;
  std::map<remx_device, std::unique_ptr<plugin::DeviceSession>> deviceSessions;
};

/// A module's idle contexts. They belong to no thread, so their number follows the runs in progress
/// at once and not the threads that have ever called. There is no lock for `fork` to leave held.
class ContextPool {
public:
  ~ContextPool() {
    for (std::atomic<Context *> &slot : slots)
      delete slot.load();
  }

  std::unique_ptr<Context> take() {
    for (std::atomic<Context *> &slot : slots)
      if (slot.load(std::memory_order_relaxed))
        if (Context *context = slot.exchange(nullptr, std::memory_order_acquire))
          return std::unique_ptr<Context>(context);
    return std::make_unique<Context>();
  }

  void give(std::unique_ptr<Context> context) noexcept {
    Context *idle = context.release();
    for (std::atomic<Context *> &slot : slots) {
      Context *empty = nullptr;
      if (!slot.load(std::memory_order_relaxed) &&
          slot.compare_exchange_strong(empty, idle, std::memory_order_release))
        return;
    }
    delete idle;
  }

private:
  std::array<std::atomic<Context *>, 256> slots{};
};

} // namespace remx::runtime
