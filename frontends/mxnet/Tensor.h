// NumPy's notation, for the operators that are imported as several simpler ones.
#pragma once

#include "frontends/mxnet/Call.h"

namespace remx::mxnet {

/// A value that can add ops to its node. Arithmetic broadcasts, and comparisons give booleans.
class Tensor : public mlir::Value {
public:
  Tensor(Call &call, mlir::Value value) : Value(value), call(&call) {}

  /// Input number `position` of the node.
  static Tensor input(Call &call, size_t position = 0) { return {call, call.input(position)}; }
  /// A tensor of one value, by default of rank 0.
  static Tensor fill(Call &call, double value, mlir::Type element, const Ints &shape = {});
  static Tensor arange(Call &call, int64_t length, mlir::Type element, double start = 0,
                       double step = 1);
  static Tensor concat(llvm::ArrayRef<Tensor> parts, int64_t axis = 0);

  /// An op whose first argument is this.
  template <typename Op, typename... Args>
  Tensor apply(Args &&...args) const {
    return {*call, call->make<Op>(Value(*this), std::forward<Args>(args)...)};
  }
  Tensor map(mx::UnaryKind kind) const;
  Tensor combine(mx::BinaryKind kind, mlir::Value other) const;
  Tensor combine(mx::BinaryKind kind, double number, bool reversed = false) const;
  Tensor as(mlir::Type element) const { return apply<mx::CastOp>(element); }
  Tensor asInt64() const { return as(call->builder.getI64Type()); }
  Tensor asFloat64() const { return as(call->builder.getF64Type()); }
  /// `whereTrue` where this is not zero, else `whereFalse`.
  Tensor where(mlir::Value whereTrue, mlir::Value whereFalse) const;
  /// The same shape and type, with one value.
  Tensor filled(double value) const { return apply<mx::FillLikeOp>(value); }

  Tensor reshape(const Ints &codes) const { return apply<mx::ReshapeOp>(codes); }
  Tensor reshapeLike(mlir::Value like) const;
  Tensor flatten() const { return reshape({mx::Infer}); }
  Tensor arrange(mx::Arrangement kind, const Ints &source = {}, const Ints &destination = {}) const;
  /// A Python slice.
  Tensor slice(int64_t axis, std::optional<int64_t> begin, std::optional<int64_t> end,
               int64_t step = 1) const;
  /// The slice at one position, which the axis must have. The axis stays.
  Tensor at(int64_t axis, int64_t position) const;
  /// Indices out of range are clamped.
  Tensor take(mlir::Value indices, int64_t axis = 0) const;

  /// Over all axes.
  Tensor reduce(mx::ReduceKind kind) const;
  Tensor reduce(mx::ReduceKind kind, const Ints &axes, bool keepdims = false) const;
  /// The extent of an axis as an int64 of rank 0, and the positions on it as a vector of them.
  Tensor extent(int64_t axis) const;
  Tensor positions(int64_t axis) const;
  /// This, in a run that fails with `message` if any element of `faults` is true.
  Tensor unless(const Tensor &faults, llvm::StringRef message) const;

#define REMX_TENSOR_OPERATOR(symbol, kind)                                                         \
  Tensor operator symbol(const Tensor &other) const {                                              \
    return combine(mx::BinaryKind::kind, other);                                                   \
  }                                                                                                \
  Tensor operator symbol(double number) const { return combine(mx::BinaryKind::kind, number); }
  REMX_TENSOR_OPERATOR(+, Add)
  REMX_TENSOR_OPERATOR(-, Sub)
  REMX_TENSOR_OPERATOR(*, Mul)
  REMX_TENSOR_OPERATOR(/, Div)
  REMX_TENSOR_OPERATOR(%, Mod)
  REMX_TENSOR_OPERATOR(==, Equal)
  REMX_TENSOR_OPERATOR(!=, NotEqual)
  REMX_TENSOR_OPERATOR(<, Lesser)
  REMX_TENSOR_OPERATOR(<=, LesserEqual)
  REMX_TENSOR_OPERATOR(>, Greater)
  REMX_TENSOR_OPERATOR(>=, GreaterEqual)
  REMX_TENSOR_OPERATOR(&, LogicalAnd)
  REMX_TENSOR_OPERATOR(|, LogicalOr)
#undef REMX_TENSOR_OPERATOR

private:
  Call *call;
};

/// The node's first input, flattened unless it has the attribute `axis`.
Tensor inputAlongAxis(Call &call);

} // namespace remx::mxnet
