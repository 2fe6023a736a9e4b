// The conversions that LLVM calls on x86 CPUs that have no instructions for float16.
#include "runtime/format/ShortFloats.h"

using namespace remx::format;

// NOLINTBEGIN(readability-identifier-naming): LLVM chooses the names.
extern "C" float __extendhfsf2(_Float16 value) { return widen(std::bit_cast<Half>(value)); }

extern "C" _Float16 __truncsfhf2(float value) { return std::bit_cast<_Float16>(toHalf(value)); }
// NOLINTEND(readability-identifier-naming)
