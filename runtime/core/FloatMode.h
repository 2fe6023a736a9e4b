// The floating-point mode in which kernels run.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace remx::runtime {

/// Within its scope the thread rounds to nearest, masks exceptions, and flushes denormals to zero,
/// which some CPUs take a hundred times longer to compute with.
class KernelFloatMode {
public:
  KernelFloatMode() { write(kernelMode); }
  KernelFloatMode(const KernelFloatMode &) = delete;
  KernelFloatMode &operator=(const KernelFloatMode &) = delete;
  ~KernelFloatMode() { write(saved); }

private:
#if defined(__x86_64__)
  static constexpr uint64_t denormalsAreZero = 0x40;
  static constexpr uint64_t kernelMode = _MM_MASK_MASK | _MM_FLUSH_ZERO_ON | denormalsAreZero;
  static uint64_t read() { return _mm_getcsr(); }
  static void write(uint64_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  /// FPCR's flush-to-zero bit, which covers operands as well as results.
  static constexpr uint64_t kernelMode = 1 << 24;
  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

  uint64_t saved = read();
};

} // namespace remx::runtime
