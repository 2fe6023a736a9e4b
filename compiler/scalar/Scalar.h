// Arithmetic on the elements of tensors, written as C++ expressions.
#pragma once

#include "dialects/nn/Compute.h"

#include "mlir/IR/TypeUtilities.h"

namespace remx::scalar {

/// A value in the body of a compute, a vector of such values in a kernel, or a literal that takes
/// the type of whatever it meets. Integers are signed, and comparisons give an i1. No operation
/// traps or yields poison.
class Scalar {
public:
  Scalar(nn::Body &body, mlir::Value value) : body(&body), value(value) {}
  // NOLINTBEGIN(google-explicit-constructor): formulas mix literals, scalars and values.
  Scalar(double literal) : literal(literal) {}
  operator mlir::Value() const { return value; }
  // NOLINTEND(google-explicit-constructor)

  /// Of one element.
  mlir::Type type() const { return mlir::getElementTypeOrSelf(value); }
  bool isDouble() const { return type().isF64(); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(type()); }
  bool isLiteral() const { return body == nullptr; }
  /// This, or if it is a literal, a constant of the type of `other`.
  Scalar like(Scalar other) const;
  /// Converts as C does on x86, except that a float out of range is clamped first.
  Scalar to(mlir::Type target) const;
  Scalar toFloat(unsigned width) const { return to(floatType(width)); }
  Scalar toInteger(unsigned width) const { return to(builder().getIntegerType(width)); }
  /// The same bits, as an integer if this is a float and as a float if it is an integer.
  Scalar reinterpret() const;

  mlir::ImplicitLocOpBuilder &builder() const { return body->builder; }
  /// Another value in the body that this one is in.
  Scalar wrap(mlir::Value other) const { return {*body, other}; }
  /// `element`, or a vector of it if this is a vector.
  mlir::Type shaped(mlir::Type element) const;

  /// An `arith` or `math` op, in the body that this value is in.
  template <typename Op, typename... Args>
  Scalar make(Args... args) const {
    return {*body, body->make<Op>(unwrap(args)...)};
  }
  template <typename Op>
  Scalar apply() const {
    return make<Op>(*this);
  }

private:
  mlir::Type floatType(unsigned width) const;
  static mlir::Value unwrap(Scalar scalar) { return scalar.value; }
  template <typename T>
  static T unwrap(T other) {
    return other;
  }

  nn::Body *body = nullptr;
  mlir::Value value;
  double literal = 0;
};

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
/// Integers divide toward zero, and by zero give zero.
Scalar operator/(Scalar a, Scalar b);
/// The sign follows the divisor, and a zero divisor gives zero.
Scalar operator%(Scalar a, Scalar b);
Scalar operator-(Scalar a);

Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
Scalar operator>(Scalar a, Scalar b);
Scalar operator>=(Scalar a, Scalar b);

Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar operator^(Scalar a, Scalar b);
Scalar operator~(Scalar a);
/// The amount of a shift must be less than the width.
Scalar operator<<(Scalar a, Scalar b);
Scalar operator>>(Scalar a, Scalar b);
/// Shifts zeros in.
Scalar shiftUnsigned(Scalar a, Scalar b);
/// As C's `%` and `fmod`, whose sign follows the dividend, except that a zero divisor gives zero.
Scalar truncatedRemainder(Scalar a, Scalar b);

/// At most one of the two choices may be a literal.
Scalar select(Scalar condition, Scalar whereTrue, Scalar whereFalse);
/// These three propagate NaN.
Scalar min(Scalar a, Scalar b);
Scalar max(Scalar a, Scalar b);
Scalar clamp(Scalar x, Scalar low, Scalar high);
Scalar abs(Scalar x);
Scalar isNan(Scalar x);

// Of floats only.
inline Scalar sqrt(Scalar x) { return x.apply<mlir::math::SqrtOp>(); }
inline Scalar floor(Scalar x) { return x.apply<mlir::math::FloorOp>(); }
inline Scalar roundEven(Scalar x) { return x.apply<mlir::math::RoundEvenOp>(); }
inline Scalar copySign(Scalar x, Scalar sign) {
  return sign.make<mlir::math::CopySignOp>(x.like(sign), sign);
}
inline Scalar exp(Scalar x) { return x.apply<mlir::math::ExpOp>(); }
inline Scalar expm1(Scalar x) { return x.apply<mlir::math::ExpM1Op>(); }
inline Scalar log(Scalar x) { return x.apply<mlir::math::LogOp>(); }
inline Scalar log1p(Scalar x) { return x.apply<mlir::math::Log1pOp>(); }
inline Scalar tanh(Scalar x) { return x.apply<mlir::math::TanhOp>(); }
inline Scalar erf(Scalar x) { return x.apply<mlir::math::ErfOp>(); }
inline Scalar erfc(Scalar x) { return x.apply<mlir::math::ErfcOp>(); }
inline Scalar sin(Scalar x) { return x.apply<mlir::math::SinOp>(); }
inline Scalar cos(Scalar x) { return x.apply<mlir::math::CosOp>(); }
inline Scalar tan(Scalar x) { return x.apply<mlir::math::TanOp>(); }
inline Scalar atan(Scalar x) { return x.apply<mlir::math::AtanOp>(); }
/// The nearest value that a tensor of the integer type `element` holds. Halves go to even.
Scalar saturate(Scalar x, mlir::Type element);
/// By Horner's rule. The constant term comes first.
Scalar polynomial(Scalar x, llvm::ArrayRef<double> coefficients);
/// The sum of `coefficient(k) * x^k` for k below `count`.
Scalar series(Scalar x, int count, llvm::function_ref<double(int)> coefficient);

} // namespace remx::scalar
