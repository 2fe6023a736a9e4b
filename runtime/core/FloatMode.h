// The floating-point mode in which kernels run.
#pragma once

#include <xmmintrin.h>

namespace remx::runtime {

/// Within its scope the thread rounds to nearest, masks exceptions, and flushes denormals to zero,
/// which some CPUs take a hundred times longer to compute with.
class KernelFloatMode {
public:
  KernelFloatMode() { _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | denormalsAreZero); }
  KernelFloatMode(const KernelFloatMode &) = delete;
  KernelFloatMode &operator=(const KernelFloatMode &) = delete;
  ~KernelFloatMode() { _mm_setcsr(saved); }

private:
  static constexpr unsigned denormalsAreZero = 0x40;
  unsigned saved = _mm_getcsr();
};

} // namespace remx::runtime
