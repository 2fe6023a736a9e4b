// Builds `nn.compute` ops from C++ that reads like their definition.
#pragma once

#include "dialects/nn/Ops.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace remx::nn {

using Indices = llvm::ArrayRef<Expr>;

/// Adds scalar ops to the body of a compute. Integers count as signed.
class Body {
public:
  Body(mlir::ImplicitLocOpBuilder &builder, unsigned firstFreeIndex)
      : builder(builder), nextIndex(firstFreeIndex) {}

  /// Any `arith` or `math` op.
  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return builder.create<Op>(std::forward<Args>(args)...);
  }

  /// `indices` may refer to the i64 values in `gathered` through `Expr::operand`.
  mlir::Value read(mlir::Value tensor, Indices indices, mlir::ValueRange gathered = {});
  /// An i64.
  mlir::Value index(const Expr &value);
  mlir::Value constant(double value, mlir::Type type);
  mlir::Value reduce(Combiner combiner, const Expr &begin, const Expr &end,
                     llvm::function_ref<mlir::Value(const Expr &)> element);
  /// A reduction over every position of a box.
  mlir::Value reduce(Combiner combiner, llvm::ArrayRef<Expr> extents,
                     llvm::function_ref<mlir::Value(Indices)> element);
  /// `value()` where every condition is at least zero, and `otherwise` elsewhere.
  mlir::Value when(llvm::ArrayRef<Expr> conditions, llvm::function_ref<mlir::Value()> value,
                   mlir::Value otherwise);

  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value sub(mlir::Value a, mlir::Value b);
  mlir::Value mul(mlir::Value a, mlir::Value b);

  mlir::ImplicitLocOpBuilder &builder;

private:
  /// Fills a new block of `region` with `value()` and its yield.
  mlir::Type fill(mlir::Region &region, llvm::function_ref<mlir::Value()> value);

  unsigned nextIndex;
};

using ElementFn = llvm::function_ref<mlir::Value(Body &, Indices)>;

ComputeOp compute(mlir::ImplicitLocOpBuilder &builder, mlir::Type type, ElementFn element);

/// A tensor of `shape` whose element at some indices is that of `source` at `sourceIndices` of
/// them.
mlir::Value gather(mlir::ImplicitLocOpBuilder &builder, mlir::Value source,
                   llvm::ArrayRef<Expr> shape, llvm::function_ref<Shape(Indices)> sourceIndices);
/// The same elements in row-major order, under another shape.
mlir::Value reshape(mlir::ImplicitLocOpBuilder &builder, mlir::Value source,
                    llvm::ArrayRef<Expr> shape);
/// Axis `k` of the result is axis `axes[k]` of the source.
mlir::Value transpose(mlir::ImplicitLocOpBuilder &builder, mlir::Value source,
                      llvm::ArrayRef<int64_t> axes);

} // namespace remx::nn
