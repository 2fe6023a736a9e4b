// The C library's exp and log, for routines. They are within two units in the last place, so the
// float versions nearly always round correctly, as those that MXNet calls do.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

namespace {

using Limits = std::numeric_limits<double>;

/// ln 2 in two parts. The first is short enough that its products with exponents are exact.
constexpr double ln2High = 0x1.62e42feep-1, ln2Low = 0x1.a39ef35793c76p-33;

double powerOfTwo(int64_t exponent) { return std::bit_cast<double>((exponent + 1023) << 52); }

} // namespace

extern "C" {

double exp(double x) {
  if (x != x)
    return x;
  x = std::clamp(x, -750.0, 710.0);
  double twos = __builtin_rint(x * std::numbers::log2e);
  double rest = x - twos * ln2High - twos * ln2Low;
  double series = 1;
#pragma unroll
  for (int k = 13; k > 0; --k)
    series = 1 + series * (rest * (1.0 / k));
  // In two steps, since neither a denormal nor the largest results have a power of two to hand.
  auto half = int64_t(twos) / 2;
  return series * powerOfTwo(half) * powerOfTwo(int64_t(twos) - half);
}

/// Denormals count as zero, as they do everywhere in a kernel.
double log(double x) {
  if (!(x >= Limits::min()))
    return x >= 0 ? -Limits::infinity() : Limits::quiet_NaN();
  if (x == Limits::infinity())
    return x;
  // x = m * 2^twos, with m between the square roots of 1/2 and 2.
  auto bits = std::bit_cast<int64_t>(x);
  int64_t twos = (bits - std::bit_cast<int64_t>(std::numbers::sqrt2 / 2)) >> 52;
  auto m = std::bit_cast<double>(bits - (twos << 52));
  // log m = 2 atanh s.
  double s = (m - 1) / (m + 1);
  double series = 0;
#pragma unroll
  for (int k = 21; k > 1; k -= 2)
    series = (series + 1.0 / k) * (s * s);
  return double(twos) * ln2High + (2 * s + (2 * s * series + double(twos) * ln2Low));
}

float expf(float x) { return float(exp(x)); }
float logf(float x) { return float(log(x)); }

} // extern "C"
