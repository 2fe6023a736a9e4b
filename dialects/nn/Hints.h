// Typical values for symbolic extents. They steer heuristics, and never change results.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx::nn {

class Hints {
public:
  /// The hints of the nearest op, from `op` outwards, that has any.
  explicit Hints(mlir::Operation *op);

  /// The value of `expr` at the typical shape, with every index at zero.
  int64_t operator()(const Expr &expr) const;
  /// The typical number of elements in a tensor.
  int64_t elements(mlir::Value tensor) const { return (*this)(product(shapeOf(tensor))); }
  int64_t bytes(mlir::Value tensor) const {
    return elements(tensor) * elementBytes(tensor.getType());
  }

private:
  mlir::DictionaryAttr values;
};

} // namespace remx::nn
