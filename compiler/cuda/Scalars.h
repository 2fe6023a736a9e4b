// EmitC for types, constants and arithmetic on single elements. Integers become unsigned, so that
// they wrap, and whatever C++ has no operator for calls device/Prelude.cuh.
#pragma once

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace remx::cuda {

/// The C++ type of an element of `type`.
mlir::Type cppTypeOf(mlir::Type type);

class Scalars {
public:
  explicit Scalars(mlir::ImplicitLocOpBuilder &builder) : builder(builder) {}

  /// `value` is an integer or a float.
  mlir::Value literal(mlir::TypedAttr value);
  mlir::Value number(int64_t value) { return literal(builder.getI64IntegerAttr(value)); }
  /// `result` is null for a function that returns nothing.
  mlir::Value call(mlir::Type result, const llvm::Twine &function, mlir::ValueRange arguments,
                   mlir::Type templateArgument = {});
  /// One element of an `arith` or `math` op. Null if the op is of neither kind that is left.
  mlir::Value apply(mlir::Operation *op, mlir::ValueRange operands);

private:
  mlir::Value compare(llvm::StringRef predicate, mlir::ValueRange operands);

  mlir::ImplicitLocOpBuilder &builder;
};

} // namespace remx::cuda
