// The source of a random operator's draws.
#pragma once

#include "compiler/legalize/Element.h"
#include "compiler/scalar/Random.h"

namespace remx::legalize {

/// A key that is new each time that the program gets here.
class Seed {
public:
  explicit Seed(Builder &b) : key(b.create<nn::SeedOp>(nn::tensorType({}, b.getI64Type()))) {}

  /// Those of `counter`, an i64. They are the same in every compute that asks for them.
  Draws draws(Element &e, Scalar counter) const { return {e.read(key, {}), counter}; }
  /// Those of the element at `at` of a tensor of `shape`.
  Draws draws(Element &e, Indices at, Indices shape) const {
    return draws(e, e.index(nn::dot(at, nn::rowMajorStrides(shape))));
  }

private:
  mlir::Value key;
};

} // namespace remx::legalize
