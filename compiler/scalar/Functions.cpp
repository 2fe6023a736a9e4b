#include "compiler/scalar/Functions.h"

#include <numbers>

using namespace std::numbers;

namespace remx::scalar {
namespace {

Scalar isWhole(Scalar x) { return floor(x) == x; }
Scalar isOdd(Scalar whole) { return floor(whole * 0.5) != whole * 0.5; }
/// Unlike `x < 0`, true of -0.
Scalar hasSign(Scalar x) { return x.reinterpret() < 0; }

/// The Bernoulli numbers B2, B4, ..., which take Stirling's series to 1e-16 from `stirlingStart`
/// on.
constexpr double bernoulli[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                5. / 66, -691. / 2730, 7. / 6,  -3617. / 510};
constexpr int stirlingStart = 8;
constexpr int stirlingTerms = std::size(bernoulli);

/// An argument of the gamma function, moved to where Stirling's series holds.
struct Shifted {
  explicit Shifted(Scalar x) {
    Scalar rising = x;
    Scalar slope = 1;
    for (int k = 1; k < stirlingStart; ++k) {
      slope = slope * (x + k) + rising;
      rising = rising * (x + k);
    }
    Scalar isSmall = x < stirlingStart;
    z = select(isSmall, x + stirlingStart, x);
    ratio = select(isSmall, rising, 1);
    derivative = select(isSmall, slope, 0);
  }

  Scalar z = 0;
  /// gamma(z) / gamma(x), and its derivative.
  Scalar ratio = 0, derivative = 0;
};

/// Pi times the distance from the nearest whole number, which is exact where pi * x is not.
Scalar phaseOf(Scalar x) { return pi * (x - roundEven(x)); }

} // namespace

Scalar cbrt(Scalar x) {
  Scalar a = abs(x);
  Scalar root = exp(log(a) * (1. / 3));
  // One step of Newton's method recovers the digits that the logarithm of a large number loses.
  root = root + (a / (root * root) - root) * (1. / 3);
  return select((a > 0) & (a < HUGE_VAL), copySign(root, x), x);
}

Scalar hypot(Scalar a, Scalar b) {
  Scalar larger = max(abs(a), abs(b));
  Scalar ratio = min(abs(a), abs(b)) / larger;
  // The squares of an f32 are exact in f64. Those of an f64 are scaled where they would overflow.
  Scalar length = sqrt(a.toFloat(64) * a.toFloat(64) + b.toFloat(64) * b.toFloat(64)).to(a.type());
  if (a.isDouble())
    length = select((larger > 1e140) | ((larger < 1e-140) & (larger > 0)),
                    larger * sqrt(1 + ratio * ratio), length);
  return select((abs(a) == HUGE_VAL) | (abs(b) == HUGE_VAL), HUGE_VAL, length);
}

Scalar power(Scalar base, Scalar exponent) {
  base = base.like(exponent);
  exponent = exponent.like(base);
  Scalar size = abs(base);
  // The error of the logarithm is multiplied by the exponent, so f32 has too few digits for it.
  Scalar magnitude = exp(exponent.toFloat(64) * log(size.toFloat(64))).to(base.type());
  if (base.isDouble())
    magnitude =
        select(isWhole(size) & isWhole(exponent) & (exponent > 0), roundEven(magnitude), magnitude);
  magnitude = select(size == 1, 1, magnitude);
  Scalar isReal = isWhole(exponent) | (base >= 0) | (size == HUGE_VAL);
  Scalar result = select(isWhole(exponent) & isOdd(exponent), copySign(magnitude, base), magnitude);
  return select(exponent == 0, 1, select(isReal, result, NAN));
}

Scalar power(Scalar base, double exponent) {
  double size = std::abs(exponent);
  if (size != 0.5 && size != 0.75)
    return power(base, Scalar(exponent));
  Scalar root = sqrt(base);
  Scalar result = size == 0.5 ? root : root * sqrt(root);
  return exponent < 0 ? 1 / result : result;
}

Scalar wholePower(Scalar base, int64_t exponent) {
  if (exponent < 0)
    return 1 / wholePower(base, -exponent);
  if (exponent <= 1)
    return exponent == 1 ? base : Scalar(1).like(base);
  Scalar half = wholePower(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

// Both go through the exponential of half the argument, which overflows no sooner than they do.
Scalar sinh(Scalar x) {
  Scalar less = expm1(0.5 * abs(x));
  Scalar inverse = 1 / (less + 1);
  Scalar halfSum = 0.5 * (less + 1 + inverse);
  return copySign(less * (1 + inverse) * halfSum, x);
}

Scalar cosh(Scalar x) {
  Scalar root = exp(0.5 * abs(x));
  return 0.5 * root * root + 0.5 / (root * root);
}

Scalar arcsinh(Scalar x) {
  // Beyond 1e9, the 1 under the root no longer counts and the square may overflow.
  Scalar a = abs(x);
  return copySign(select(a > 1e9, log(a) + ln2, log1p(a + a * a / (1 + sqrt(1 + a * a)))), x);
}

Scalar arctan2(Scalar y, Scalar x) {
  // Two zeros, or two infinities, have no quotient.
  Scalar slope = select(abs(y) == abs(x), (y != 0).to(y.type()), abs(y / x));
  Scalar angle = atan(slope);
  return copySign(select(hasSign(x), pi - angle, angle), y);
}

Scalar erfinv(Scalar y) {
  // Winitzki's approximation, good to 2e-3.
  constexpr double shape = 0.147;
  Scalar a = abs(y);
  Scalar depth = -log1p(-a * a);
  Scalar middle = 2 / (pi * shape) - 0.5 * depth;
  Scalar x = sqrt(depth / (shape * (sqrt(middle * middle + depth * (1 / shape)) + middle)));
  // Each step sums the Taylor series of the inverse to its cubic term. In the tail, only erfc still
  // tells the distance from the goal.
  for (int steps = y.isDouble() ? 2 : 1; steps > 0; --steps) {
    Scalar distance = select(a < 0.5, a - erf(x), erfc(x) - (1 - a));
    Scalar u = distance * exp(x * x) * (0.5 / inv_sqrtpi);
    x = x + u * (1 + u * (x + u * (4 * x * x + 1) * (1. / 3)));
  }
  return copySign(select(a == 1, HUGE_VAL, x), y);
}

Scalar logGamma(Scalar x) {
  // The shift cancels most of the series near the roots at 1 and 2, so all is done in f64.
  Scalar a = abs(x).toFloat(64);
  auto [z, ratio, derivative] = Shifted(a);
  Scalar inverse = 1 / z;
  Scalar tail = inverse * series(inverse * inverse, stirlingTerms,
                                 [](int k) { return bernoulli[k] / ((2 * k + 2) * (2 * k + 1)); });
  Scalar stirling = (z - 0.5) * (log(z) - 1) + (0.5 * std::log(2 * pi) - 0.5) + tail;
  // gamma(-a) * gamma(a) = -pi / (a * sin(pi * a)). Next to zero the two sides are alike.
  Scalar reflects = x < -1e-30;
  Scalar rest = log(select(reflects, pi * (ratio / a) / abs(sin(phaseOf(a))), ratio));
  Scalar result = select(reflects, rest - stirling, stirling - rest).to(x.type());
  return select((a == HUGE_VAL) | (reflects & isWhole(x)), HUGE_VAL,
                select((x == 1) | (x == 2), 0, result));
}

Scalar gamma(Scalar x) {
  Scalar magnitude = exp(logGamma(x.toFloat(64))).to(x.type());
  Scalar atWhole = select(x < 0, NAN, copySign(roundEven(magnitude), x));
  return select(isWhole(x), atWhole, select((x < 0) & isOdd(floor(x)), -magnitude, magnitude));
}

Scalar digamma(Scalar x) {
  Scalar wide = x.toFloat(64);
  auto [z, ratio, derivative] = Shifted(select(x > 0, wide, 1 - wide));
  Scalar inverse = 1 / z;
  Scalar square = inverse * inverse;
  Scalar tail =
      square * series(square, stirlingTerms, [](int k) { return bernoulli[k] / (2 * k + 2); });
  Scalar positive = log(z) - 0.5 * inverse - tail - derivative / ratio;
  // digamma(1 - x) - digamma(x) = pi / tan(pi * x)
  Scalar reflected = select(isWhole(x), HUGE_VAL, positive - pi / tan(phaseOf(wide)));
  return select(x > 0, positive, reflected).to(x.type());
}

} // namespace remx::scalar
