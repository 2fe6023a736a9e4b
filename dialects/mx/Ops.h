// The mx dialect. The .td file of each operator family documents its ops.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx::mx {

/// Marks a function whose tensors may have an extent of 0, as in MXNet's NumPy mode.
constexpr llvm::StringLiteral numpyShapesAttrName = "mx.numpy_shapes";

/// In a declared shape, an extent that consumers decide.
constexpr int64_t unknownExtent = -1;

/// The values of `mx.reshape` that are not extents. Those up to `Split` are MXNet's Reshape's.
enum ReshapeCode : int8_t {
  Copy = 0,
  /// Whatever the element count leaves.
  Infer = -1,
  CopyRest = -2,
  Merge = -3,
  /// Into the next two values, one of which may be `Infer`.
  Split = -4,
  /// An axis of extent 1.
  Drop = -5,
  /// The extent 0.
  Empty = -6,
};

/// Positions on an axis, from `begin` up to but excluding `end`.
struct Range {
  nn::Expr begin, end;

  nn::Expr size() const { return end - begin; }
  /// How many positions steps of `step`, which may go backwards, visit. Below 1 means none.
  nn::Expr steps(int64_t step) const {
    return nn::ceilDiv(step > 0 ? size() : -size(), std::abs(step));
  }
};

/// The first position that a Python slice takes from an axis, and the one at which its steps stop.
Range sliceBounds(std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
                  bool strict, const nn::Expr &extent);

/// `axis` counted from the first, where a negative one counts from the last.
inline size_t wrapAxis(int64_t axis, size_t rank) { return axis < 0 ? axis + rank : axis; }

/// The axis of a split or a concatenation of tensors of `rank`.
inline int64_t axisFor(auto op, size_t rank) {
  return op.getHorizontal() && rank == 1 ? 0 : op.getAxis();
}

/// The axes that a reduction removes: the listed ones, with `exclude` the others, by default all.
class ReducedAxes {
public:
  ReducedAxes(llvm::ArrayRef<nn::Expr> shape, std::optional<llvm::ArrayRef<int64_t>> axes,
              bool keepdims, bool exclude = false);

  /// Their extents.
  nn::Shape box() const;
  /// The shape that is left.
  nn::Shape rest() const;
  /// The position in the input of `inner` in the box and `outer` in the rest.
  nn::Shape locate(llvm::ArrayRef<nn::Expr> outer, llvm::ArrayRef<nn::Expr> inner) const;

private:
  nn::Shape shape;
  llvm::SmallVector<bool> isReduced;
  bool keepdims;
};

llvm::SmallVector<double, 4> toReals(mlir::ArrayAttr numbers);
/// The type to which MXNet's NumPy operators convert two operands.
mlir::Type promote(mlir::Type a, mlir::Type b);

} // namespace remx::mx

#include "dialects/mx/Dialect.h.inc"
#include "dialects/mx/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/mx/Types.h.inc"
#define GET_OP_CLASSES
#include "dialects/mx/Ops.h.inc"

namespace remx::mx {

inline bool takesOnlyIntegers(BinaryKind kind) {
  return kind >= BinaryKind::BitwiseAnd && kind <= BinaryKind::ShiftRight;
}
inline bool isPredicate(BinaryKind kind) { return kind >= BinaryKind::Equal; }

namespace detail {
template <typename... Ops, typename Visitor>
bool visitAs(mlir::Operation *op, Visitor &visitor) {
  return ((llvm::isa<Ops>(op) && (visitor(llvm::cast<Ops>(op)), true)) || ...);
}
} // namespace detail

/// Calls `visitor` with `op` as its own class, so that an op which it cannot take fails the build.
/// Returns false for an op of another dialect.
template <typename Visitor>
bool visit(mlir::Operation *op, Visitor visitor) {
  return detail::visitAs<
#define GET_OP_LIST
#include "dialects/mx/Ops.cpp.inc"
      >(op, visitor);
}

} // namespace remx::mx
