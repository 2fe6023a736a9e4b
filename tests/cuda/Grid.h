// What the emulator and the kernels that it compiles know of each other. It includes nothing, since
// the kernels' prelude defines the standard names itself.
#pragma once

namespace remx::emulator {

/// Set in the address of all device memory, so that the host crashes if it reads any.
constexpr unsigned long deviceTag = 1UL << 62;

struct Thread {
  unsigned block, number, blockThreads;
  char *shared;
  /// These return once the whole block, or the whole warp, has called them.
  void (*barrier)();
  unsigned long (*exchange)(unsigned long value, int distance);
};

/// Exported beside each kernel, under its name with "emulated_" before it.
struct Kernel {
  int parameterCount;
  void (*run)(const long *parameters, const Thread *current);
};

/// Runs the blocks one after another. Aborts if threads wait for others that never come.
void runGrid(const Kernel &kernel, const long *parameters, unsigned blocks, unsigned threads,
             unsigned sharedBytes);

} // namespace remx::emulator
