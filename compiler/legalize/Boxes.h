// The arithmetic of boxes, one axis at a time.
#pragma once

#include "compiler/legalize/Element.h"

namespace remx::legalize {

/// What a box covers along x or y.
struct Interval {
  /// Of the box at `at`, whose numbers start at `firstColumn` of the last axis. `axis` is 0 for x.
  static Interval read(Element &e, mlir::Value boxes, Indices at, const Expr &axis,
                       bool isCenter = false, int64_t firstColumn = 0,
                       llvm::ArrayRef<Scalar> gathered = {}) {
    Scalar a = e.read(boxes, join(at, axis + firstColumn), gathered);
    Scalar b = e.read(boxes, join(at, axis + firstColumn + 2), gathered);
    return isCenter ? Interval{a - b * 0.5, a + b * 0.5, a, b}
                    : Interval{a, b, (a + b) * 0.5, b - a};
  }

  Scalar low, high, center, length;
};

/// A tensor of `shape` and a last axis of 4. `formula` is also given `half`, which is 0 for the
/// first two numbers of a box and 1 for the others, and `axis`.
inline mlir::Value computeBoxes(
    Builder &b, Indices shape, mlir::Type element,
    llvm::function_ref<Scalar(Element &, Indices, const Expr &half, const Expr &axis)> formula) {
  return compute(b, join(shape, Expr(4)), element, [&](Element &e, Indices at) {
    return formula(e, at.drop_back(), nn::floorDiv(at.back(), 2), nn::mod(at.back(), 2));
  });
}

/// The low end of an interval where `half` is 0, and the high end where it is 1.
inline Scalar endOf(Element &e, const Expr &half, Scalar center, Scalar length) {
  return center + length * select(e.index(half) == 0, -0.5, Scalar(0.5).like(length));
}

/// The shift of the centre from `anchor` to `target` where `half` is 0, and else the logarithm of
/// the growth.
inline Scalar offsetBetween(Element &e, const Expr &half, const Interval &anchor,
                            const Interval &target) {
  Scalar shift = (target.center - anchor.center) / anchor.length;
  return select(e.index(half) == 0, shift, log(target.length / anchor.length));
}

} // namespace remx::legalize
