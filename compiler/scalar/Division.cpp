// Exact remainders, and the greatest common divisor.
#include "compiler/scalar/Control.h"
#include "compiler/scalar/Expansions.h"

namespace remx::scalar {

Scalar upperHalf(Scalar x) { return (x.reinterpret() & -0x1p27).reinterpret(); }

/// Long division in f64, with digits short enough for every product to be exact. One round does
/// for a quotient below 2^24.
Scalar expandRemainder(Scalar a, Scalar b) {
  Scalar dividend = abs(a).toFloat(64);
  Scalar divisor = abs(b).toFloat(64);
  Scalar isDefined = (dividend < HUGE_VAL) & (divisor > 0);
  auto takeDigit = [&](const State &state) -> State {
    Scalar rest = state[0];
    Scalar gap = (rest.reinterpret() - divisor.reinterpret()) >> 52;
    Scalar scaled = (divisor.reinterpret() + (max(gap - 24, 0) << 52)).reinterpret();
    Scalar digit = floor(rest / scaled);
    Scalar upper = upperHalf(scaled);
    rest = rest - digit * upper - digit * (scaled - upper);
    // The division may have rounded up to a whole number.
    return {select(rest < 0, rest + scaled, rest)};
  };
  State rest = repeatWhile(
      {select(isDefined, dividend, NAN)}, [&](const State &state) { return state[0] >= divisor; },
      takeDigit);
  return copySign(rest[0].to(a.type()), a);
}

/// Stein's algorithm, since no vector unit divides integers.
Scalar expandGcd(Scalar a, Scalar b) {
  // The count for zero is the width, by which nothing may be shifted.
  auto twosIn = [](Scalar x) {
    return x.apply<mlir::math::CountTrailingZerosOp>() & (x.type().getIntOrFloatBitWidth() - 1);
  };
  auto oddPart = [&](Scalar x) { return shiftUnsigned(x, twosIn(x)); };
  State last = repeatWhile(
      {oddPart(abs(select(a == 0, b, a))), oddPart(abs(b))},
      [](const State &state) { return state[1] != 0; },
      [&](const State &state) -> State {
        return {min(state[0], state[1]), oddPart(abs(state[0] - state[1]))};
      });
  return last[0] << twosIn(a | b);
}

} // namespace remx::scalar
