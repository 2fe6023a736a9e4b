// Lets a routine run library code that allocates.
#pragma once

#include <cstddef>

namespace remx::routines {

/// Makes `malloc` and `new` draw on these bytes for the rest of the routine's call. The lowering
/// must provide as many as the library can need, since running out traps.
void useAsHeap(void *bytes, size_t count);

} // namespace remx::routines
