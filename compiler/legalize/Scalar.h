// Arithmetic on the elements of tensors, written as C++ expressions.
#pragma once

#include "dialects/nn/Compute.h"

namespace remx::legalize {

/// A value in the body of a compute, or a literal that takes the type of whatever it meets.
/// Integers are signed, and comparisons give an i1. No operation traps or yields poison.
class Scalar {
public:
  Scalar(nn::Body &body, mlir::Value value) : body(&body), value(value) {}
  // NOLINTBEGIN(google-explicit-constructor): formulas mix literals, scalars and values.
  Scalar(double literal) : literal(literal) {}
  operator mlir::Value() const { return value; }
  // NOLINTEND(google-explicit-constructor)

  mlir::Type type() const { return value.getType(); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(type()); }
  bool isLiteral() const { return body == nullptr; }
  /// This, or if it is a literal, a constant of the type of `other`.
  Scalar like(Scalar other) const;
  /// Converts as C does on x86, except that a float out of range is clamped first.
  Scalar to(mlir::Type target) const;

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
Scalar operator>>(Scalar a, Scalar b);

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
inline Scalar exp(Scalar x) { return x.apply<mlir::math::ExpOp>(); }
inline Scalar log(Scalar x) { return x.apply<mlir::math::LogOp>(); }
inline Scalar copySign(Scalar x, Scalar sign) { return x.make<mlir::math::CopySignOp>(x, sign); }
inline Scalar cbrt(Scalar x) { return copySign(exp(log(abs(x)) / 3), x); }
/// With the special cases of C's `pow`.
Scalar power(Scalar base, Scalar exponent);
/// The same, by square roots where they do.
Scalar power(Scalar base, double exponent);

} // namespace remx::legalize
