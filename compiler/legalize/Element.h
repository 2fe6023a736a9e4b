// Defines a tensor by a formula for its elements, whatever type they are stored in.
#pragma once

#include "compiler/scalar/Functions.h"

#include "mlir/IR/TypeUtilities.h"

namespace remx::legalize {

using Builder = mlir::ImplicitLocOpBuilder;
using nn::Combiner;
using nn::Expr;
using nn::Indices;
using nn::Shape;
using nn::shapeOf;
using namespace scalar;

/// The type in which the elements of a tensor are worked on: f32, f64, i32 or i64.
mlir::Type workingType(mlir::Type tensorOrElement);

/// The body of a compute, in terms of scalars of working types.
class Element {
public:
  explicit Element(nn::Body &body) : body(body) {}

  /// `indices` may refer to the i64 scalars in `gathered` through `Expr::operand`.
  Scalar read(mlir::Value tensor, Indices indices, llvm::ArrayRef<Scalar> gathered = {});
  /// Lines `tensor` up with the last of `indices`, and stretches its extents of 1.
  Scalar readBroadcast(mlir::Value tensor, Indices indices);
  /// An i64.
  Scalar index(const Expr &value) { return {body, body.index(value)}; }
  /// An extent or an index as a scalar of `type`.
  Scalar number(const Expr &value, mlir::Type type);
  /// `value` as a tensor of `element` would hold it.
  Scalar constant(double value, mlir::Type element);
  /// `value(k)` where `position` is k, for k below `count`.
  Scalar choose(const Expr &position, size_t count, llvm::function_ref<Scalar(size_t)> value);

  Scalar reduce(Combiner combiner, const Expr &begin, const Expr &end,
                llvm::function_ref<Scalar(const Expr &)> term);
  /// Over every position from `begins` up to `ends`.
  Scalar reduce(Combiner combiner, Indices begins, Indices ends,
                llvm::function_ref<Scalar(Indices)> term);
  /// Over every position of a box.
  Scalar reduce(Combiner combiner, Indices extents, llvm::function_ref<Scalar(Indices)> term) {
    return reduce(combiner, Shape(extents.size()), extents, term);
  }
  /// `value()` where every condition is at least zero, and `otherwise` elsewhere.
  Scalar when(Indices conditions, llvm::function_ref<Scalar()> value, Scalar otherwise);

private:
  Scalar widen(mlir::Value stored, mlir::Type element);

  nn::Body &body;
};

using Formula = llvm::function_ref<Scalar(Element &, Indices)>;

/// The formula's value is converted to the element type.
mlir::Value compute(Builder &b, mlir::Type tensor, Formula formula);
inline mlir::Value compute(Builder &b, Indices shape, mlir::Type element, Formula formula) {
  return compute(b, nn::tensorType(shape, element), formula);
}

/// Converts each element. A null `tensor` stays null.
mlir::Value convert(Builder &b, mlir::Value tensor, mlir::Type element);

/// `indices` with the one on `axis` replaced.
Shape replaceAt(Indices indices, size_t axis, const Expr &index);
/// `indices` without the one on `axis`.
Shape eraseAt(Indices indices, size_t axis);
/// `indices` with one more, which becomes that on `axis`.
Shape insertAt(Indices indices, size_t axis, const Expr &index);
Shape join(Indices first, Indices second);
/// Where a tensor of `shape` is read when it is broadcast to position `indices`.
Shape broadcastIndices(Indices shape, Indices indices);

} // namespace remx::legalize
