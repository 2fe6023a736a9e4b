// The C++ type of each element type, and conversion of single values. There are no table look-ups
// or calls here, so loops over these functions vectorise.
#pragma once

#include "runtime/format/Manifest.h"

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace remx::arrays {

struct Half {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};
/// Unlike `bool`, it may hold any byte, as a file or a NumPy view may.
struct Bool {
  uint8_t byte;
};

/// Calls `visitor` with a value of the C++ type that stands for `type`.
template <typename Visitor>
auto visitScalar(format::DType type, Visitor &&visitor) {
  using enum format::DType;
  // clang-format off
  switch (type) {
  case F32:  return visitor(float{});
  case F64:  return visitor(double{});
  case F16:  return visitor(Half{});
  case U8:   return visitor(uint8_t{});
  case I32:  return visitor(int32_t{});
  case I8:   return visitor(int8_t{});
  case I64:  return visitor(int64_t{});
  case Bool: return visitor(arrays::Bool{});
  case I16:  return visitor(int16_t{});
  case U16:  return visitor(uint16_t{});
  case U32:  return visitor(uint32_t{});
  case U64:  return visitor(uint64_t{});
  case BF16: return visitor(BFloat16{});
  }
  // clang-format on
  __builtin_unreachable();
}

namespace scalars {

constexpr uint32_t floatInfinity = 0xffU << 23;
/// The difference between the exponent biases of float and half, in a float's exponent field.
constexpr uint32_t halfRebias = (127 - 15) << 23;

inline uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }

// `widen` gives a built-in type that holds the value exactly.
template <typename T>
T widen(T value) {
  return value;
}
inline uint8_t widen(Bool value) { return value.byte != 0; }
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

/// A float that rounds to a 16-bit type as `value` itself would. Rounding to nearest twice can err,
/// so an inexact result is moved to whichever neighbour of `value` is odd.
template <typename T>
float roundToOdd(T value) {
  auto nearest = static_cast<float>(value);
  if constexpr (sizeof(T) <= 2 || std::same_as<T, float>) {
    return nearest;
  } else {
    auto exact = static_cast<double>(value);
    uint32_t towardZero = bitsOf(nearest) - (std::abs(nearest) > std::abs(exact));
    return std::bit_cast<float>(towardZero | (nearest != exact));
  }
}

/// C++ leaves values out of range undefined. This gives what NumPy does on x86: the value wraps
/// through a signed 32- or 64-bit integer, whose minimum stands for whatever does not fit it.
template <std::integral To, std::floating_point From>
To truncate(From value) {
  using Wide = std::conditional_t<sizeof(To) < 4 || std::same_as<To, int32_t>, int32_t, int64_t>;
  constexpr auto lowest = static_cast<From>(std::numeric_limits<Wide>::min());
  if constexpr (std::same_as<To, uint64_t>)
    if (value >= -lowest && value < -2 * lowest)
      return static_cast<To>(value);
  return static_cast<To>(static_cast<Wide>(value > lowest && value < -lowest ? value : lowest));
}

} // namespace scalars

template <typename To, typename From>
To convertScalar(From from) {
  auto value = scalars::widen(from);
  if constexpr (std::same_as<To, Bool>)
    return {value != 0};
  else if constexpr (std::same_as<To, From>)
    return from;
  else if constexpr (std::same_as<To, Half>)
    return scalars::toHalf(scalars::roundToOdd(value));
  else if constexpr (std::same_as<To, BFloat16>)
    return scalars::toBFloat16(scalars::roundToOdd(value));
  else if constexpr (std::integral<To> && std::floating_point<decltype(value)>)
    return scalars::truncate<To>(value);
  else
    return static_cast<To>(value);
}

} // namespace remx::arrays
