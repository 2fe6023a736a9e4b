// Sine, cosine and tangent of an argument of any size, and the arctangent.
#include "compiler/scalar/Control.h"
#include "compiler/scalar/Expansions.h"

#include <numbers>

using namespace std::numbers;

namespace remx::scalar {
namespace {

/// The digits of 2 / pi in base 2^24, after the point.
constexpr double twoOverPi[] = {
    0xA2F983, 0x6E4E44, 0x1529FC, 0x2757D1, 0xF534DD, 0xC0DB62, 0x95993C, 0x439041,
    0xFE5163, 0xABDEBB, 0xC561B7, 0x246E3A, 0x424DD2, 0xE00649, 0x2EEA09, 0xD1921C,
    0xFE1DEB, 0x1CB129, 0xA73EE8, 0x8235F5, 0x2EBB44, 0x84E99C, 0x7026B4, 0x5F7E41,
    0x3991D6, 0x398353, 0x39F49C, 0x845F8B, 0xBDF928, 0x3B1FF8, 0x97FFDE, 0x05980F,
    0xEF2F11, 0x8B5A0A, 0x6D1F6D, 0x367ECF, 0x27CB09, 0xB74F46, 0x3F669E, 0x5FEA2D,
    0x7527BA, 0xC7EBE5, 0xF17B3D, 0x0739F7, 0x8A5292, 0xEA6BFB, 0x5FB11F, 0x8D5D08};
/// Those that an f32 can bring near the point.
constexpr size_t digitsForSingle = 10;

/// pi / 2, as 33 bits, 33 more, and the rest.
constexpr double halfPi[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};

/// Payne and Hanek's reduction: of x * 2 / pi, only the last two bits before the point matter, and
/// those after it. Every partial product is exact, and the fraction is kept as a sum of two f64.
/// Returns the quarter turns and the angle that is left.
State reduceHuge(Scalar x, llvm::ArrayRef<double> digits) {
  Scalar zero = Scalar(0).like(x);
  Scalar upper = upperHalf(x);
  State last = repeatFor(digits, {upper, x - upper, zero, zero, zero},
                         [](const State &state, Scalar digit) -> State {
                           State parts{state[0] * 0x1p-24, state[1] * 0x1p-24};
                           Scalar turns = state[2];
                           Scalar fraction = state[3];
                           Scalar error = state[4];
                           for (Scalar part : parts) {
                             Scalar product = part * digit;
                             Scalar term = product - 4 * roundEven(product * 0.25);
                             Scalar sum = fraction + term;
                             Scalar added = sum - fraction;
                             error = error + ((fraction - (sum - added)) + (term - added));
                             turns = turns + roundEven(sum);
                             fraction = sum - roundEven(sum);
                           }
                           return {parts[0], parts[1], turns, fraction, error};
                         });
  return {last[2], (last[3] + last[4]) * (pi / 2)};
}

/// An angle as whole quarter turns and a rest of at most pi / 4.
class Angle {
public:
  explicit Angle(Scalar x) {
    // Cody and Waite's reduction, whose products are exact below 2^20 turns.
    Scalar wide = x.toFloat(64);
    Scalar turns = roundEven(wide * (2 / pi));
    Scalar rest = wide;
    for (double part : halfPi)
      rest = rest - turns * part;
    llvm::ArrayRef<double> digits = twoOverPi;
    State reduced = selectRare(
        abs(x) > 1e6,
        [&] {
          return reduceHuge(wide, x.isDouble() ? digits : digits.take_front(digitsForSingle));
        },
        {turns, rest});
    // The lowest bits of this sum are those of the number of turns.
    quadrant = (reduced[0].to(x.type()) + (x.isDouble() ? 0x1.8p52 : 0x1.8p23)).reinterpret();

    rest = reduced[1].to(x.type());
    Scalar square = rest * rest;
    int terms = x.isDouble() ? 9 : 5;
    sine = rest * series(square, terms, [](int k) { return alternate(k) / factorial(2 * k + 1); });
    cosine = series(square, terms, [](int k) { return alternate(k) / factorial(2 * k); });
  }

  /// The sine of this angle plus some quarter turns.
  Scalar sineAfter(int turns) const {
    Scalar turned = quadrant + turns;
    Scalar magnitude = select((turned & 1) == 0, sine, cosine);
    return select((turned & 2) == 0, magnitude, -magnitude);
  }

private:
  Scalar quadrant = 0, sine = 0, cosine = 0;
};

} // namespace

Scalar expandSin(Scalar x) { return Angle(x).sineAfter(0); }
Scalar expandCos(Scalar x) { return Angle(x).sineAfter(1); }

Scalar expandTan(Scalar x) {
  Angle angle(x);
  return angle.sineAfter(0) / angle.sineAfter(1);
}

/// Measured from the nearest multiple of pi / 4, the tangent is at most sqrt(2) - 1.
Scalar expandAtan(Scalar x) {
  Scalar a = abs(x);
  Scalar isSteep = a > sqrt2 + 1;
  Scalar isFlat = a < sqrt2 - 1;
  Scalar t =
      select(isFlat, a, select(isSteep, -1, a - 1)) / select(isFlat, 1, select(isSteep, a, a + 1));
  Scalar start = select(isFlat, 0, select(isSteep, pi / 2, Scalar(pi / 4).like(x)));
  Scalar rest =
      t * series(t * t, x.isDouble() ? 20 : 9, [](int k) { return alternate(k) / (2 * k + 1); });
  return copySign(start + rest, x);
}

} // namespace remx::scalar
