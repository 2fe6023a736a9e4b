#include "frontends/jit/Locks.h"

#include <pthread.h>

namespace remx::jit {
namespace {

constinit std::mutex compiler, tables;

void lockBoth() {
  compiler.lock();
  tables.lock();
}

void unlockBoth() {
  tables.unlock();
  compiler.unlock();
}

// A compile takes the runtime's locks, so `fork` must take these first. It does, because handlers
// run newest first and the runtime registers its own when it loads, before this library.
[[maybe_unused]] const int forkHandlers = pthread_atfork(lockBoth, unlockBoth, unlockBoth);

} // namespace

std::unique_lock<std::mutex> lockCompiler() { return std::unique_lock(compiler); }

std::unique_lock<std::mutex> lockTables() { return std::unique_lock(tables); }

} // namespace remx::jit
