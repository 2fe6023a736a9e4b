// The interface between the runtime and a plug-in that implements library_calls.h. The two are
// built together, and no stored module depends on it.
#pragma once

#include "runtime/include/remx/abi.h"
#include "runtime/include/remx/library_calls.h"

#include <cstddef>
#include <memory>

namespace remx::plugin {

/// What a run lends to a library call.
class Host {
public:
  /// The run's thread count. It does not drop when the pool is busy, so results do not vary.
  virtual int threadCount() const = 0;
  /// Runs all of a kernel's items, without scratch.
  virtual void parallelize(abi::Kernel kernel, const int64_t *frame, int64_t items) = 0;
  /// Page-aligned memory that is valid until the call returns or asks again.
  virtual void *workspace(size_t size) = 0;

protected:
  ~Host() = default;
};

/// A library's state for one run at a time.
class Session {
public:
  virtual ~Session() = default;
  /// Throws a std::exception on failure.
  virtual void call(size_t step, library::Routine routine, const int64_t *frame, Host &host) = 0;
};

/// A library's state for one module. It is thread-safe, and outlives its sessions.
class Library {
public:
  virtual ~Library() = default;
  virtual std::unique_ptr<Session> openSession() = 0;
};

} // namespace remx::plugin

/// A plug-in's only export. The caller owns the result. The number changes with this header.
extern "C" __attribute__((visibility("default"))) remx::plugin::Library *
remx_plugin_open_1(size_t stepCount);
