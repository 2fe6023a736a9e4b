#include "compiler/scalar/Random.h"

#include <numbers>

namespace remx::scalar {
namespace {

Scalar upperWord(Scalar x) { return shiftUnsigned(x, 32); }
Scalar lowerWord(Scalar x) { return x & 0xFFFFFFFF; }

/// Threefry-2x32 with 20 rounds (Salmon and others, 2011). It only adds and rotates 32-bit words,
/// which every vector unit does at full width.
std::pair<Scalar, Scalar> threefry(Scalar key, Scalar counter) {
  constexpr int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  Scalar first = key.toInteger(32);
  Scalar second = upperWord(key).toInteger(32);
  std::array schedule{first, second, first ^ second ^ 0x1BD11BDA};
  Scalar x = counter.toInteger(32) + first;
  Scalar y = upperWord(counter).toInteger(32) + second;
  for (int group = 1; group <= 5; ++group) {
    for (int rotation : rotations[(group - 1) % 2]) {
      x = x + y;
      y = ((y << rotation) | shiftUnsigned(y, 32 - rotation)) ^ x;
    }
    x = x + schedule[group % 3];
    y = y + (schedule[(group + 1) % 3] + group);
  }
  return {y, x};
}

/// The middle of one of 2^`bits` equal parts of the unit interval, as an f32.
Scalar fractionOf(Scalar word, int bits) {
  return (shiftUnsigned(word, 32 - bits).toFloat(32) + 0.5) * std::ldexp(1, -bits);
}

template <typename... Operands>
Scalar iterate(nn::Iteration kind, Scalar key, Operands... operands) {
  return key.make<nn::IterativeOp>(key.builder().getF64Type(), kind,
                                   mlir::ValueRange{key, operands...});
}

} // namespace

Scalar Draws::takeKey() { return key + stride * taken++; }

std::pair<Scalar, Scalar> Draws::words() { return threefry(takeKey(), counter); }

Scalar Draws::bits() {
  auto [upper, lower] = words();
  return (upper.toInteger(64) << 32) | lowerWord(lower.toInteger(64));
}

Scalar Draws::below(Scalar limit) {
  // The upper half of the 128-bit product.
  Scalar x = bits();
  Scalar middle = upperWord(x) * lowerWord(limit) + upperWord(lowerWord(x) * lowerWord(limit));
  Scalar carry = upperWord(lowerWord(middle) + lowerWord(x) * upperWord(limit));
  return upperWord(x) * upperWord(limit) + upperWord(middle) + carry;
}

Scalar Draws::uniform(unsigned width) {
  if (width == 32)
    return fractionOf(words().first, 23);
  // Random digits under the exponent of 1.
  return (shiftUnsigned(bits(), 12) | 0x3FFp52).reinterpret() - (1 - 0x1p-53);
}

Scalar Draws::exponential(unsigned width) {
  // A small f32 has room for more bits, which lengthen the tail. The largest must not round to 1.
  return -log(width == 32 ? min(fractionOf(words().first, 31), 1 - 0x1p-24) : uniform(64));
}

/// By Box and Muller's transform.
Scalar Draws::normal(unsigned width) {
  auto transform = [](Scalar exponential, Scalar turn) {
    return sqrt(2 * exponential) * cos(2 * std::numbers::pi * turn);
  };
  if (width == 64) {
    Scalar radial = exponential(64);
    return transform(radial, uniform(64));
  }
  auto [radial, angular] = words();
  return transform(abs(log(fractionOf(radial, 31))), fractionOf(angular, 23));
}

Scalar Draws::gamma(Scalar shape) {
  return iterate(nn::Iteration::Gamma, takeKey(), counter, shape);
}

Scalar Draws::poisson(Scalar mean) {
  return iterate(nn::Iteration::Poisson, takeKey(), counter, mean);
}

Scalar Draws::binomial(Scalar trials, Scalar chance) {
  return iterate(nn::Iteration::Binomial, takeKey(), counter, trials, chance);
}

} // namespace remx::scalar
