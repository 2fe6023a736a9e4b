// Random numbers as a function of a key and a counter, so that an element's value depends on
// neither the order of the loops, the vector length nor the number of threads.
#pragma once

#include "compiler/scalar/Scalar.h"

namespace remx::scalar {

/// The draws of one element. Each call makes a new, independent one.
class Draws {
public:
  /// Both are i64. Successive draws use keys that are `stride` apart.
  Draws(Scalar key, Scalar counter, double stride = 0x1p32)
      : key(key), counter(counter), stride(stride) {}

  /// An i64.
  Scalar bits();
  /// An i64 from 0 up to `limit`, which counts as unsigned.
  Scalar below(Scalar limit);

  // These are floats of `width` bits.
  /// Strictly between 0 and 1.
  Scalar uniform(unsigned width);
  Scalar exponential(unsigned width);
  Scalar normal(unsigned width);

  // These take and give f64, and give NaN for a parameter out of range. They are `nn.iterative`
  // ops.
  Scalar gamma(Scalar shape);
  Scalar poisson(Scalar mean);
  Scalar binomial(Scalar trials, Scalar chance);

private:
  /// The upper and the lower 32 bits.
  std::pair<Scalar, Scalar> words();
  Scalar takeKey();

  Scalar key, counter;
  double stride;
  int taken = 0;
};

} // namespace remx::scalar
