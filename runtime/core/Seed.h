// Where the random operators of a run get their keys.
#pragma once

#include <cstdint>

namespace remx::runtime {

/// Restarts the calling thread's sequence of keys.
void setSeed(uint64_t seed);
/// The next key of the calling thread. Until that is seeded, its sequence starts from the system's
/// entropy, and does so again after a `fork`.
uint64_t nextKey();

} // namespace remx::runtime
