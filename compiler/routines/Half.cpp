// The conversions that LLVM calls where the CPU has no instruction for them.
#include "runtime/format/ShortFloats.h"

using namespace remx::format;

// NOLINTBEGIN(readability-identifier-naming): LLVM chooses the names.
extern "C" float __extendhfsf2(_Float16 value) { return widen(std::bit_cast<Half>(value)); }

extern "C" _Float16 __truncsfhf2(float value) { return std::bit_cast<_Float16>(toHalf(value)); }

/// Through float, as MXNet does.
extern "C" _Float16 __truncdfhf2(double value) { return __truncsfhf2(float(value)); }
// NOLINTEND(readability-identifier-naming)
