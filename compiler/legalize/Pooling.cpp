// Lowers pooling.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

using mx::PoolKind;

/// Pools `input` at `at`'s sample and channel over `origins` plus `begins` up to `ends`. An average
/// is divided by `count`.
Scalar pool(Element &e, PoolKind kind, Value input, Indices at, Indices origins, Indices begins,
            Indices ends, const Expr &count) {
  Combiner combiner = Combiner::Add;
  if (kind == PoolKind::Max)
    combiner = isa<FloatType>(getElementTypeOrSelf(input)) ? Combiner::MaxNumber : Combiner::Max;
  Scalar result = e.reduce(combiner, begins, ends, [&](Indices offsets) {
    Shape source(at.take_front(2));
    for (auto [origin, offset] : llvm::zip(origins, offsets))
      source.push_back(origin + offset);
    Scalar x = e.read(input, source);
    if (kind == PoolKind::L2 || kind == PoolKind::L3)
      return kind == PoolKind::L2 ? x * x : x * x * x;
    return x;
  });
  if (kind == PoolKind::L2)
    return sqrt(result);
  if (kind == PoolKind::L3)
    return cbrt(result);
  return kind == PoolKind::Avg ? result / e.number(count, result.type()) : result;
}

} // namespace

Value lower(Builder &b, mx::PoolingOp op) {
  Shape input = shapeOf(op.getInput());
  Shape result = shapeOf(op.getType());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape origins, begins, ends;
    Expr count = 1;
    for (const auto &[axis, kernel, stride, pad] :
         llvm::enumerate(op.getKernel(), op.getStride(), op.getPad())) {
      const Expr &extent = input[2 + axis];
      Expr origin = origins.emplace_back(at[2 + axis] * stride - pad);
      // The part of the window before `margin` past the input's end. Bounds stay constant where
      // even the last window fits.
      auto reach = [&, axis = axis, kernel = kernel, stride = stride, pad = pad](int64_t margin) {
        Expr spare = extent + margin + pad - (result[2 + axis] - 1) * stride - kernel;
        bool fits =
            spare.isNonNegative() || (op.getConvention() == mx::Convention::Valid && margin == pad);
        return fits ? Expr(kernel) : nn::min(extent + margin - origin, kernel);
      };
      begins.push_back(nn::max(-origin, 0));
      ends.push_back(reach(0));
      // An empty window averages to zero.
      count *= nn::max(op.getExcludePad() ? ends.back() - begins.back() : reach(pad), 1);
    }
    return pool(e, op.getKind(), op.getInput(), at, origins, begins, ends, count);
  });
}

Value lower(Builder &b, mx::GlobalPoolingOp op) {
  Shape extents(Indices(shapeOf(op.getInput())).drop_front(2));
  Shape zeros(extents.size());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return pool(e, op.getKind(), op.getInput(), at, zeros, zeros, extents, nn::product(extents));
  });
}

Value lower(Builder &b, mx::AdaptivePoolingOp op) {
  Shape input = shapeOf(op.getInput());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape origins, lengths;
    for (auto [axis, bins] : llvm::enumerate(op.getSize())) {
      Expr bin = bins == 1 ? 0 : at[2 + axis];
      origins.push_back(nn::floorDiv(bin * input[2 + axis], bins));
      lengths.push_back(nn::ceilDiv((bin + 1) * input[2 + axis], bins) - origins.back());
    }
    return pool(e, PoolKind::Avg, op.getInput(), at, origins, Shape(2), lengths,
                nn::product(lengths));
  });
}

} // namespace remx::legalize
