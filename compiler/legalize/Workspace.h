// The workspaces of the rankings and suppressions in compiler/routines.
#pragma once

#include "compiler/legalize/Element.h"

namespace remx::legalize {

/// For each of `items` to find the best `keep` of up to `count` values of a working type.
inline mlir::Type rankingSpace(const Expr &items, const Expr &count, const Expr &keep,
                               mlir::Type value) {
  auto key = mlir::IntegerType::get(value.getContext(), value.getIntOrFloatBitWidth(),
                                    mlir::IntegerType::Unsigned);
  // Room for twice what is kept makes cuts rare. Each entry is a key and an index, and has a spare.
  return nn::tensorType({items, nn::min(count + 1, 2 * keep + 14), 4}, key);
}

/// For each of `items` to keep up to `count` boxes.
inline mlir::Type suppressionSpace(const Expr &items, const Expr &count, mlir::Type coordinate) {
  return nn::tensorType({items, nn::ceilDiv(count, 16), 6, 16}, coordinate);
}

/// `count`, or if it is positive and less, `limit`.
inline Expr atMost(const Expr &count, int64_t limit) {
  return limit > 0 ? nn::min(count, limit) : count;
}

} // namespace remx::legalize
