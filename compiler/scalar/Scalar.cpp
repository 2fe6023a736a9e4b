#include "compiler/scalar/Scalar.h"

#include <cmath>

using namespace mlir;

namespace remx::scalar {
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
  return {*other.body, other.body->constant(number, other.value.getType())};
}

Type Scalar::shaped(Type element) const {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(element) : element;
}

Type Scalar::floatType(unsigned width) const {
  return width == 64 ? builder().getF64Type() : builder().getF32Type();
}

Scalar Scalar::reinterpret() const {
  unsigned width = type().getIntOrFloatBitWidth();
  Type other = isFloat() ? builder().getIntegerType(width) : floatType(width);
  return make<arith::BitcastOp>(shaped(other), *this);
}

Scalar Scalar::to(Type target) const {
  if (type() == target)
    return *this;
  if (target.isInteger(1))
    return *this != 0;
  bool givesFloat = isa<FloatType>(target);
  Type result = shaped(target);
  if (type().isInteger(1))
    return givesFloat ? make<arith::UIToFPOp>(result, *this) : make<arith::ExtUIOp>(result, *this);
  bool widens = target.getIntOrFloatBitWidth() > type().getIntOrFloatBitWidth();
  if (isFloat() && givesFloat)
    return widens ? make<arith::ExtFOp>(result, *this) : make<arith::TruncFOp>(result, *this);
  if (!isFloat() && !givesFloat)
    return widens ? make<arith::ExtSIOp>(result, *this) : make<arith::TruncIOp>(result, *this);
  if (givesFloat && target.getIntOrFloatBitWidth() < 32)
    return to(Float32Type::get(target.getContext())).to(target);
  if (givesFloat)
    return make<arith::SIToFPOp>(result, *this);

  // A narrow integer wraps from 32 bits. NaN becomes the lowest value.
  unsigned width = std::max(32U, target.getIntOrFloatBitWidth());
  Scalar low = Scalar(-std::ldexp(1, int(width) - 1)).like(*this);
  Scalar high = Scalar(largestBelow(width, cast<FloatType>(type()))).like(*this);
  Scalar inRange = make<arith::MinNumFOp>(make<arith::MaxNumFOp>(*this, low), high);
  return make<arith::FPToSIOp>(shaped(builder().getIntegerType(width)), inRange).to(target);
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

Scalar truncatedRemainder(Scalar a, Scalar b) {
  a = a.like(b);
  b = b.like(a);
  return select(b == 0, 0, a.isFloat() ? a.make<arith::RemFOp>(a, b) : a - a / b * b);
}

Scalar operator%(Scalar a, Scalar b) {
  b = b.like(a);
  Scalar rest = truncatedRemainder(a, b);
  return select((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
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
Scalar operator~(Scalar a) { return a ^ -1; }
Scalar operator<<(Scalar a, Scalar b) { return a.make<arith::ShLIOp>(a, b.like(a)); }
Scalar shiftUnsigned(Scalar a, Scalar b) { return a.make<arith::ShRUIOp>(a, b.like(a)); }
Scalar operator>>(Scalar a, Scalar b) { return a.make<arith::ShRSIOp>(a, b.like(a)); }

Scalar select(Scalar condition, Scalar whereTrue, Scalar whereFalse) {
  whereTrue = whereTrue.like(whereFalse);
  return condition.make<arith::SelectOp>(condition, whereTrue, whereFalse.like(whereTrue));
}

Scalar min(Scalar a, Scalar b) { return arithmetic<arith::MinimumFOp, arith::MinSIOp>(a, b); }
Scalar max(Scalar a, Scalar b) { return arithmetic<arith::MaximumFOp, arith::MaxSIOp>(a, b); }
Scalar clamp(Scalar x, Scalar low, Scalar high) { return min(max(x, low), high); }
Scalar abs(Scalar x) { return x.isFloat() ? x.apply<math::AbsFOp>() : x.apply<math::AbsIOp>(); }

Scalar saturate(Scalar x, Type element) {
  unsigned bits = element.getIntOrFloatBitWidth();
  if (bits > 16)
    return roundEven(x).toInteger(bits);
  double lowest = element.isUnsignedInteger() ? 0 : -std::ldexp(1, int(bits) - 1);
  // Adding this leaves the rounded number in the low bits.
  double shifter = x.isDouble() ? 0x1.8p52 : 0x1.8p23;
  return (clamp(x, lowest, lowest + std::ldexp(1, int(bits)) - 1) + shifter)
      .reinterpret()
      .toInteger(bits);
}

Scalar polynomial(Scalar x, ArrayRef<double> coefficients) {
  Scalar sum = Scalar(coefficients.back()).like(x);
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = x.make<math::FmaOp>(sum, x, Scalar(coefficient).like(x));
  return sum;
}

Scalar series(Scalar x, int count, function_ref<double(int)> coefficient) {
  return polynomial(x, llvm::map_to_vector(llvm::seq(count), coefficient));
}

} // namespace remx::scalar
