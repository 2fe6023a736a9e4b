// The C++ type of each element type, and conversion of single values. There are no table look-ups
// or calls here, so loops over these functions vectorise.
#pragma once

#include "runtime/format/Manifest.h"
#include "runtime/format/ShortFloats.h"

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace remx::arrays {

using format::BFloat16;
using format::Half;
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

using format::bitsOf;
using format::widen;

// `widen` gives a built-in type that holds the value exactly.
template <typename T>
T widen(T value) {
  return value;
}
inline uint8_t widen(Bool value) { return value.byte != 0; }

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
    return format::toHalf(scalars::roundToOdd(value));
  else if constexpr (std::same_as<To, BFloat16>)
    return format::toBFloat16(scalars::roundToOdd(value));
  else if constexpr (std::integral<To> && std::floating_point<decltype(value)>)
    return scalars::truncate<To>(value);
  else
    return static_cast<To>(value);
}

} // namespace remx::arrays
