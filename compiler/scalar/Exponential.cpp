// The exponential and the logarithm, and the functions that come down to them.
#include "compiler/scalar/Expansions.h"

#include <numbers>

using namespace std::numbers;

namespace remx::scalar {
namespace {

/// ln 2, as 32 bits and the rest.
constexpr double ln2Upper = 0x1.62e42feep-1;
constexpr double ln2Lower = 0x1.a39ef35793c76p-33;

/// The lowest bits of this plus a whole number are that number. Unlike a conversion between f64 and
/// i64, the sum is a vector instruction everywhere.
constexpr double wholeBits = 0x1p52;

Scalar powerOfTwo(Scalar exponent) {
  return ((exponent + (wholeBits + 1023)).reinterpret() << 52).reinterpret();
}

/// 2^exponent * (1 + fraction), with the second factor between 1 / sqrt(2) and sqrt(2).
struct Binary {
  Scalar exponent, fraction;
};

Binary splitExp(Scalar x) {
  Scalar exponent = roundEven(x * log2e);
  Scalar rest = x - exponent * ln2Upper - exponent * ln2Lower;
  return {exponent, rest * series(rest, 13, [](int k) { return 1 / factorial(k + 1); })};
}

Binary split(Scalar x) {
  Scalar bits = x.reinterpret();
  Scalar biased = shiftUnsigned((x * (1 / sqrt2)).reinterpret(), 52);
  // Just above the least normal number, that product is flushed to zero, which is the right field.
  Scalar exponent = (biased | Scalar(wholeBits).like(x).reinterpret()).reinterpret();
  return {exponent - (wholeBits + 1022), (bits - ((biased - 1022) << 52)).reinterpret() - 1};
}

/// log(1 + f) is twice the artanh of f / (2 + f).
Scalar logNearOne(Scalar fraction) {
  Scalar s = fraction / (2 + fraction);
  return s * series(s * s, 11, [](int k) { return 2.0 / (2 * k + 1); });
}

Scalar withLogLimits(Scalar x, Scalar logarithm) {
  return select(x > 0, select(x == HUGE_VAL, x, logarithm),
                select(x == 0, -HUGE_VAL, Scalar(NAN).like(x)));
}

/// Below this, erf is the smaller of erf and erfc, and so the one to compute.
constexpr double erfCrossover = 0.5;

Scalar erfNearZero(Scalar x) {
  return x * series(x * x, x.isDouble() ? 13 : 7, [](int k) {
           return 2 * inv_sqrtpi * alternate(k) / (factorial(k) * (2 * k + 1));
         });
}

/// The trapezoidal rule on erfc(x) = x / pi * exp(-x^2) * the integral of exp(-t^2) / (t^2 + x^2),
/// less the residue of its poles (Chiarella and Reichel, 1968). The error is exp(-(pi / step)^2).
Scalar erfcFarFromZero(Scalar x) {
  double step = x.isDouble() ? 0.5 : 0.75;
  // The result has underflowed by then.
  x = min(x, x.isDouble() ? 28 : 11);
  Scalar square = x * x;
  // The terms are added over a common denominator, which saves their divisions.
  Scalar numerator = 0.5;
  Scalar denominator = square;
  for (int n = 1; n * step <= pi / step; ++n) {
    double node = n * step * n * step;
    numerator = numerator * (square + node) + std::exp(-node) * denominator;
    denominator = denominator * (square + node);
  }
  Scalar sum = 2 * step / pi * x * numerator / denominator * exp(-square);
  return sum - select(x < pi / step, 2 / (exp(2 * pi / step * x) - 1), 0);
}

/// x * P(x^2) / Q(x^2), a minimax fit up to where erf rounds to 1, with a relative error in f32
/// below 4e-7. MLIR's own expansion selects between three fits, and takes three times as long.
Scalar erfOfSingle(Scalar x) {
  Scalar square = x * x;
  Scalar p = polynomial(
      square, {1.12837915, 0.18966712, 0.0526681242, 3.73835922e-3, 2.8506257e-4, 2.06647212e-6});
  Scalar q =
      polynomial(square, {1, 0.501420891, 0.113819082, 0.0149143036, 1.15737948e-3, 3.82700281e-5});
  return select(square > 3.9 * 3.9, copySign(1, x), x * p / q);
}

} // namespace

Scalar expandExp(Scalar x) {
  auto [exponent, fraction] = splitExp(select(x > 710, 710, select(x < -746, -746, x)));
  // Each half of the exponent is in range, even where the result is not.
  Scalar half = floor(exponent * 0.5);
  return (1 + fraction) * powerOfTwo(half) * powerOfTwo(exponent - half);
}

Scalar expandExpm1(Scalar x) {
  auto [exponent, fraction] = splitExp(select(x > 710, 710, select(x < -40, -40, x)));
  Scalar half = powerOfTwo(exponent - 1);
  return select(exponent == 0, fraction, (half * fraction + (half - 0.5)) * 2);
}

Scalar expandLog(Scalar x) {
  auto [exponent, fraction] = split(x);
  return withLogLimits(x, exponent * ln2Upper + (exponent * ln2Lower + logNearOne(fraction)));
}

Scalar expandLog2(Scalar x) {
  auto [exponent, fraction] = split(x);
  return withLogLimits(x, exponent + logNearOne(fraction) * log2e);
}

Scalar expandLog1p(Scalar x) {
  // The second term restores what the sum rounded away.
  Scalar sum = 1 + x;
  return log(sum) + select((sum > 0) & (sum < HUGE_VAL), (x - (sum - 1)) / sum, 0);
}

Scalar expandTanh(Scalar x) {
  Scalar less = expm1(-2 * abs(x));
  return copySign(less / (less + 2), x);
}

Scalar expandErf(Scalar x) {
  if (!x.isDouble())
    return erfOfSingle(x);
  return select(abs(x) < erfCrossover, erfNearZero(x), copySign(1 - erfcFarFromZero(abs(x)), x));
}

Scalar expandErfc(Scalar x) {
  Scalar tail = erfcFarFromZero(abs(x));
  return select(abs(x) < erfCrossover, 1 - erfNearZero(x), select(x < 0, 2 - tail, tail));
}

} // namespace remx::scalar
