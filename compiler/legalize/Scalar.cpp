#include "compiler/legalize/Scalar.h"

#include <cmath>

using namespace mlir;

namespace remx::legalize {
namespace {

template <typename FloatOp, typename IntegerOp>
Scalar arithmetic(Scalar a, Scalar b) {
  a = a.like(b);
  b = b.like(a);
  return a.isFloat() ? a.make<FloatOp>(a, b) : a.make<IntegerOp>(a, b);
}

Scalar compare(Scalar a, Scalar b, arith::CmpFPredicate ofFloats, arith::CmpIPredicate ofIntegers) {
  a = a.like(b);
  b = b.like(a);
  return a.isFloat() ? a.make<arith::CmpFOp>(ofFloats, a, b)
                     : a.make<arith::CmpIOp>(ofIntegers, a, b);
}

/// The largest value of a float type that a signed integer of `width` bits holds.
double largestBelow(unsigned width, FloatType type) {
  int lostBits = std::max<int>(0, int(width) - 1 - int(type.getFPMantissaWidth()));
  return std::ldexp(1, int(width) - 1) - std::ldexp(1, lostBits);
}

} // namespace

Scalar Scalar::like(Scalar other) const {
  if (!isLiteral())
    return *this;
  double number =
      other.type().isInteger(32) ? std::clamp<double>(literal, INT32_MIN, INT32_MAX) : literal;
  return {*other.body, other.body->constant(number, other.type())};
}

Scalar Scalar::to(Type target) const {
  if (type() == target)
    return *this;
  if (target.isInteger(1))
    return *this != 0;
  bool toFloat = isa<FloatType>(target);
  if (type().isInteger(1))
    return toFloat ? make<arith::UIToFPOp>(target, *this) : make<arith::ExtUIOp>(target, *this);
  bool widens = target.getIntOrFloatBitWidth() > type().getIntOrFloatBitWidth();
  if (isFloat() && toFloat)
    return widens ? make<arith::ExtFOp>(target, *this) : make<arith::TruncFOp>(target, *this);
  if (!isFloat() && !toFloat)
    return widens ? make<arith::ExtSIOp>(target, *this) : make<arith::TruncIOp>(target, *this);
  if (toFloat && target.getIntOrFloatBitWidth() < 32)
    return to(Float32Type::get(target.getContext())).to(target);
  if (toFloat)
    return make<arith::SIToFPOp>(target, *this);

  // A narrow integer wraps from 32 bits. NaN becomes the lowest value.
  unsigned width = std::max(32U, target.getIntOrFloatBitWidth());
  Scalar low = Scalar(-std::ldexp(1, int(width) - 1)).like(*this);
  Scalar high = Scalar(largestBelow(width, cast<FloatType>(type()))).like(*this);
  Scalar inRange = make<arith::MinNumFOp>(make<arith::MaxNumFOp>(*this, low), high);
  return make<arith::FPToSIOp>(IntegerType::get(target.getContext(), width), inRange).to(target);
}

Scalar operator+(Scalar a, Scalar b) { return arithmetic<arith::AddFOp, arith::AddIOp>(a, b); }
Scalar operator-(Scalar a, Scalar b) { return arithmetic<arith::SubFOp, arith::SubIOp>(a, b); }
Scalar operator*(Scalar a, Scalar b) { return arithmetic<arith::MulFOp, arith::MulIOp>(a, b); }
Scalar operator-(Scalar a) { return a.isFloat() ? a.apply<arith::NegFOp>() : 0 - a; }

Scalar operator/(Scalar a, Scalar b) {
  a = a.like(b);
  b = b.like(a);
  if (a.isFloat())
    return a.make<arith::DivFOp>(a, b);
  // The hardware traps on 0, and on -1 under the lowest value. For both, a * b is the answer.
  Scalar traps = (b == 0) | (b == -1);
  return select(traps, a * b, a.make<arith::DivSIOp>(a, select(traps, 1, b)));
}

Scalar operator%(Scalar a, Scalar b) {
  a = a.like(b);
  b = b.like(a);
  if (!a.isFloat()) {
    Scalar rest = a - a / b * b;
    return select(b == 0, 0, select((rest != 0) & ((rest ^ b) < 0), rest + b, rest));
  }
  // In float64 like MXNet. `arith.remf` would call the C library.
  Type wide = Float64Type::get(a.type().getContext());
  Scalar dividend = a.to(wide);
  Scalar divisor = b.to(wide);
  return select(b == 0, 0, (dividend - floor(dividend / divisor) * divisor).to(a.type()));
}

using FloatTest = arith::CmpFPredicate;
using IntegerTest = arith::CmpIPredicate;
Scalar operator==(Scalar a, Scalar b) { return compare(a, b, FloatTest::OEQ, IntegerTest::eq); }
Scalar operator!=(Scalar a, Scalar b) { return compare(a, b, FloatTest::UNE, IntegerTest::ne); }
Scalar operator<(Scalar a, Scalar b) { return compare(a, b, FloatTest::OLT, IntegerTest::slt); }
Scalar operator<=(Scalar a, Scalar b) { return compare(a, b, FloatTest::OLE, IntegerTest::sle); }
Scalar operator>(Scalar a, Scalar b) { return compare(a, b, FloatTest::OGT, IntegerTest::sgt); }
Scalar operator>=(Scalar a, Scalar b) { return compare(a, b, FloatTest::OGE, IntegerTest::sge); }
Scalar isNan(Scalar x) { return compare(x, x, FloatTest::UNO, IntegerTest::ne); }

Scalar operator&(Scalar a, Scalar b) { return a.make<arith::AndIOp>(a, b.like(a)); }
Scalar operator|(Scalar a, Scalar b) { return a.make<arith::OrIOp>(a, b.like(a)); }
Scalar operator^(Scalar a, Scalar b) { return a.make<arith::XOrIOp>(a, b.like(a)); }
Scalar operator>>(Scalar a, Scalar b) { return a.make<arith::ShRSIOp>(a, b.like(a)); }

Scalar select(Scalar condition, Scalar whereTrue, Scalar whereFalse) {
  whereTrue = whereTrue.like(whereFalse);
  return condition.make<arith::SelectOp>(condition, whereTrue, whereFalse.like(whereTrue));
}

Scalar min(Scalar a, Scalar b) { return arithmetic<arith::MinimumFOp, arith::MinSIOp>(a, b); }
Scalar max(Scalar a, Scalar b) { return arithmetic<arith::MaximumFOp, arith::MaxSIOp>(a, b); }
Scalar clamp(Scalar x, Scalar low, Scalar high) { return min(max(x, low), high); }
Scalar abs(Scalar x) { return x.isFloat() ? x.apply<math::AbsFOp>() : x.apply<math::AbsIOp>(); }

Scalar power(Scalar base, Scalar exponent) {
  base = base.like(exponent);
  exponent = exponent.like(base);
  Scalar size = abs(base);
  Scalar magnitude = select(size == 1, 1, exp(exponent * log(size)));
  Scalar isWhole = floor(exponent) == exponent;
  Scalar isOdd = isWhole & (floor(exponent * 0.5) != exponent * 0.5);
  Scalar isReal = isWhole | (base >= 0) | (size == HUGE_VAL);
  Scalar result = select(isReal, select(isOdd, copySign(magnitude, base), magnitude), NAN);
  return select(exponent == 0, 1, result);
}

Scalar power(Scalar base, double exponent) {
  double size = std::abs(exponent);
  if (size != 0.5 && size != 0.75)
    return power(base, Scalar(exponent));
  Scalar root = sqrt(base);
  Scalar result = size == 0.5 ? root : root * sqrt(root);
  return exponent < 0 ? 1 / result : result;
}

} // namespace remx::legalize
