// The interface between the runtime and the CUDA plug-in. The two are built together, and no stored
// module depends on it. Failures throw remx::Error.
#pragma once

#include "runtime/include/remx/library_calls.h"
#include "runtime/include/remx/runtime.h"

#include <cstddef>
#include <memory>
#include <span>

namespace remx::plugin {

struct Launch {
  size_t step;
  const char *name;
  std::span<const int64_t> parameters;
  int64_t blocks, threads, sharedBytes;
};

/// A queue of work on one GPU, and its memory, for one run at a time. All calls come between
/// `begin` and `end`, from one thread.
class DeviceSession {
public:
  virtual ~DeviceSession() = default;

  virtual void begin() = 0;
  /// Drops the work that has not started, waits for the rest, and takes back the run's memory.
  virtual void end() noexcept = 0;

  virtual const void *weights() = 0;
  virtual void loadKernels(const char *source) = 0;
  /// Never null. Runs that ask for the same sizes get the same addresses.
  virtual void *allocate(size_t bytes) = 0;
  /// Pinned host memory, valid until `slot` is asked for again. No queued copy may be using it.
  virtual void *staging(size_t slot, size_t bytes) = 0;

  virtual void launch(const Launch &launch) = 0;
  /// `frame` is a `library::DeviceFrame`.
  virtual void callLibrary(library::Routine routine, const int64_t *frame) = 0;
  /// The host's side of these is staging memory.
  virtual void copyToDevice(void *target, const void *source, size_t bytes) = 0;
  virtual void copyToHost(void *target, const void *source, size_t bytes) = 0;
  virtual void copyOnDevice(void *target, const void *source, size_t bytes) = 0;
  /// A copy on the GPU that outlives the session.
  virtual std::shared_ptr<void> clone(const void *source, size_t bytes) = 0;
  /// Puts later work after what is now on the legacy default stream.
  virtual void followDefaultStream() = 0;
  virtual void wait() = 0;
};

/// The plug-in's state for one module. It is thread-safe, outlives its sessions, and does not touch
/// CUDA before the first of them.
class DeviceModule {
public:
  virtual ~DeviceModule() = default;
  virtual std::unique_ptr<DeviceSession> openSession(remx_device device) = 0;
};

} // namespace remx::plugin

/// The plug-in's only export. The caller owns the result. The number changes with this header.
extern "C" __attribute__((visibility("default"))) remx::plugin::DeviceModule *
remx_device_plugin_open_3(const std::byte *weights, size_t weightBytes);
