// The 16-bit floats, and their conversion to and from float by integer arithmetic.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace remx::format {

struct Half {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};

constexpr uint32_t floatInfinity = 0xffU << 23;
/// The difference between the exponent biases of float and half, in a float's exponent field.
constexpr uint32_t halfRebias = (127 - 15) << 23;

inline uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }

inline float widen(BFloat16 value) { return std::bit_cast<float>(uint32_t{value.bits} << 16); }
inline float widen(Half value) {
  int32_t magnitude = value.bits & 0x7fff;
  uint32_t bits = (magnitude << 13) + halfRebias;
  if (magnitude >= 0x7c00)
    bits |= floatInfinity;
  if (magnitude < 0x400) // Subnormal: a count of units of 2^-24.
    bits = bitsOf(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(bits | (value.bits & 0x8000U) << 16);
}

/// Drops the low `count` bits, rounding to nearest even.
inline uint32_t roundOff(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

inline Half toHalf(float value) {
  float magnitude = std::abs(value);
  uint32_t bits = roundOff(bitsOf(magnitude) - halfRebias, 13);
  if (magnitude < 0x1p-14F) // A float next to 0.5 has a last place of 2^-24, so the sum rounds.
    bits = bitsOf(magnitude + 0.5F) - bitsOf(0.5F);
  if (magnitude >= 0x1p16F)
    bits = 0x7c00;
  if (std::isnan(value))
    bits = 0x7e00;
  return {static_cast<uint16_t>(bits | (bitsOf(value) >> 16 & 0x8000))};
}

inline BFloat16 toBFloat16(float value) {
  return {static_cast<uint16_t>(std::isnan(value) ? 0x7fc0 : roundOff(bitsOf(value), 16))};
}

} // namespace remx::format
