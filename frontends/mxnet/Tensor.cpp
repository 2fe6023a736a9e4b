#include "frontends/mxnet/Tensor.h"

using namespace mlir;

namespace remx::mxnet {

Tensor Tensor::fill(Call &call, double value, Type element, const Ints &shape) {
  return {call, call.make<mx::FillOp>(value, shape, element)};
}

Tensor Tensor::arange(Call &call, int64_t length, Type element, double start, double step) {
  return {call, call.make<mx::ArangeOp>(start, step, /*repeat=*/1, length, element)};
}

Tensor Tensor::concat(ArrayRef<Tensor> parts, int64_t axis) {
  Call &call = *parts.front().call;
  return {call, call.make<mx::ConcatOp>(llvm::to_vector_of<Value>(parts), axis)};
}

Tensor Tensor::map(mx::UnaryKind kind) const {
  return {*call, call->make<mx::UnaryOp>(kind, *this)};
}

Tensor Tensor::combine(mx::BinaryKind kind, Value other) const {
  return {*call, call->make<mx::BinaryOp>(kind, *this, other, /*broadcast=*/true, /*numpy=*/true)};
}

Tensor Tensor::combine(mx::BinaryKind kind, double number, bool reversed) const {
  return {*call, call->make<mx::ScalarOp>(kind, *this, number, reversed, /*fractional=*/false,
                                          /*numpy=*/true)};
}

Tensor Tensor::where(Value whereTrue, Value whereFalse) const {
  return apply<mx::WhereOp>(whereTrue, whereFalse, /*numpy=*/true);
}

Tensor Tensor::reshapeLike(Value like) const {
  return apply<mx::ReshapeLikeOp>(like, 0, IntegerAttr(), 0, IntegerAttr());
}

Tensor Tensor::arrange(mx::Arrangement kind, const Ints &source, const Ints &destination) const {
  return {*call, call->make<mx::ArrangeOp>(kind, *this, source, destination)};
}

Tensor Tensor::slice(int64_t axis, std::optional<int64_t> begin, std::optional<int64_t> end,
                     int64_t step) const {
  auto bound = [&](std::optional<int64_t> value) {
    return value ? call->builder.getI64IntegerAttr(*value) : nullptr;
  };
  return apply<mx::SliceOp>(axis, bound(begin), bound(end), step);
}

Tensor Tensor::at(int64_t axis, int64_t position) const {
  return {*call, call->slice(*this, axis, position,
                             position == -1 ? std::nullopt : std::optional(position + 1))};
}

Tensor Tensor::take(Value indices, int64_t axis) const { return apply<mx::TakeOp>(indices, axis); }

Tensor Tensor::reduce(mx::ReduceKind kind) const {
  return {*call, call->make<mx::ReduceOp>(kind, *this, DenseI64ArrayAttr(), /*exclude=*/false,
                                          /*keepdims=*/false, /*numpy=*/true)};
}

Tensor Tensor::reduce(mx::ReduceKind kind, const Ints &axes, bool keepdims) const {
  return {*call, call->make<mx::ReduceOp>(kind, *this, call->builder.getDenseI64ArrayAttr(axes),
                                          /*exclude=*/false, keepdims, /*numpy=*/true)};
}

Tensor Tensor::extent(int64_t axis) const {
  return positions(axis).apply<mx::ShapeArrayOp>().reshape({});
}

Tensor Tensor::positions(int64_t axis) const {
  return asInt64().apply<mx::ArangeLikeOp>(/*start=*/0.0, /*step=*/1.0, /*repeat=*/1,
                                           call->builder.getI64IntegerAttr(axis));
}

Tensor Tensor::unless(const Tensor &faults, StringRef message) const {
  Tensor count = faults.reduce(mx::ReduceKind::Any).asInt64().flatten();
  return apply<mx::CheckOp>(count.apply<mx::MeasureOp>(), message);
}

Tensor inputAlongAxis(Call &call) {
  return call.has("axis") ? Tensor::input(call) : Tensor::input(call).flatten();
}

} // namespace remx::mxnet
