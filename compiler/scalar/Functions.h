// Functions of floats that are formulas in those of Scalar.h. Their special cases are C's.
#pragma once

#include "compiler/scalar/Scalar.h"

namespace remx::scalar {

Scalar cbrt(Scalar x);
Scalar hypot(Scalar a, Scalar b);
Scalar power(Scalar base, Scalar exponent);
/// The same, by square roots where they do.
Scalar power(Scalar base, double exponent);
/// By repeated squaring, which serves integers too.
Scalar wholePower(Scalar base, int64_t exponent);

Scalar sinh(Scalar x);
Scalar cosh(Scalar x);
Scalar arcsinh(Scalar x);
Scalar arctan2(Scalar y, Scalar x);
Scalar erfinv(Scalar y);

Scalar gamma(Scalar x);
/// The logarithm of the magnitude of gamma.
Scalar logGamma(Scalar x);
/// Infinite at its poles.
Scalar digamma(Scalar x);

} // namespace remx::scalar
