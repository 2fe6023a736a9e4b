// A card, and the things that are made on it.
#pragma once

#include "runtime/cuda/Driver.h"
#include "runtime/format/Error.h"

#include <memory>

namespace remx::cuda {

/// Work runs in the card's primary context, which PyTorch and other users of CUDA share.
class Gpu {
public:
  /// Starts the driver if need be. The result lives as long as the process.
  static const Gpu &get(remx_device device);

  /// Makes it the calling thread's card until `leave`, which restores the one before.
  void enter() const;
  static void leave() noexcept;

  /// An owner of `handle`, which any thread may drop. In a forked child it frees nothing.
  template <typename T, typename Free>
  std::shared_ptr<T> own(T *handle, Free free) const {
    return {handle, [this, free](T *held) {
              // A destructor has no one to tell, and the driver may be gone at exit.
              try {
                if (!ownsDriver())
                  return;
                enter();
                free(held);
                leave();
              } catch (const Error &) { // NOLINT(bugprone-empty-catch)
              }
            }};
  }

  /// Neither is null, even for no bytes.
  std::shared_ptr<void> allocate(size_t bytes) const;
  std::shared_ptr<void> allocatePinned(size_t bytes) const;

  /// As 75 for 7.5.
  int capability = 0;
  /// Whether a graph can start a kernel before the one that it depends on has finished.
  bool overlapsKernels = false;

private:
  explicit Gpu(int number);

  CUcontext context = nullptr;
};

inline CUdeviceptr addressOf(const void *pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

} // namespace remx::cuda
