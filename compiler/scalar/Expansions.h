// Turns the ops that a processor lacks into arithmetic, for vectors of any length.
//
// A module imports nothing, and a vector math library is machine code for a few lengths on one
// architecture. So each function is a range reduction and a series whose coefficients follow from
// its definition, with as many terms as the type needs. None relies on a fused multiply-add.
#pragma once

#include "compiler/scalar/Scalar.h"

namespace remx::scalar {

// Division.cpp
Scalar expandRemainder(Scalar a, Scalar b);
Scalar expandGcd(Scalar a, Scalar b);
/// The upper 26 bits of an f64. Its product with a number of 27 bits is exact, as is that of the
/// rest with one of 26.
Scalar upperHalf(Scalar x);

// Exponential.cpp. Only the last two take an f32.
Scalar expandExp(Scalar x);
Scalar expandExpm1(Scalar x);
Scalar expandLog(Scalar x);
Scalar expandLog2(Scalar x);
Scalar expandLog1p(Scalar x);
Scalar expandTanh(Scalar x);
Scalar expandErf(Scalar x);
Scalar expandErfc(Scalar x);

// Samplers.cpp
Scalar expandGamma(Scalar key, Scalar counter, Scalar shape);
Scalar expandPoisson(Scalar key, Scalar counter, Scalar mean);
Scalar expandBinomial(Scalar key, Scalar counter, Scalar trials, Scalar chance);

// Trigonometric.cpp
Scalar expandSin(Scalar x);
Scalar expandCos(Scalar x);
Scalar expandTan(Scalar x);
Scalar expandAtan(Scalar x);

inline double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
/// (-1)^k
inline double alternate(int k) { return k % 2 == 0 ? 1 : -1; }

} // namespace remx::scalar
