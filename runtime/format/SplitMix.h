// A sequence of random words from one, for the runtime and for routines.
#pragma once

#include <cstdint>

namespace remx::format {

/// Steele, Lea and Flood's SplitMix64.
struct SplitMix {
  uint64_t state;

  uint64_t next() {
    uint64_t x = state += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }
};

} // namespace remx::format
