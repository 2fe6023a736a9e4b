#include "dialects/nn/Compute.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::nn {

Value Body::read(Value tensor, Indices indices, ValueRange gathered) {
  return make<ReadOp>(scalarTypeOf(tensor.getType()), tensor, indices, gathered);
}

Value Body::index(const Expr &value) { return make<IndexOp>(builder.getI64Type(), value); }

Value Body::constant(double value, Type type) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr number;
  if (isa<FloatType>(element)) {
    number = builder.getFloatAttr(element, value);
  } else {
    APSInt whole(64, /*isUnsigned=*/false);
    bool exact = false;
    APFloat(value).convertToInteger(whole, APFloat::rmTowardZero, &exact);
    number = builder.getIntegerAttr(element, APInt(whole).trunc(element.getIntOrFloatBitWidth()));
  }
  if (auto vector = dyn_cast<VectorType>(type))
    number = DenseElementsAttr::get(vector, number);
  return make<arith::ConstantOp>(number);
}

Type Body::fill(Region &region, llvm::function_ref<Value()> value) {
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&region);
  return builder.create<YieldOp>(value()).getValue().getType();
}

Value Body::reduce(Combiner combiner, const Expr &begin, const Expr &end,
                   llvm::function_ref<Value(const Expr &)> element) {
  unsigned id = nextIndex++;
  auto op = builder.create<ReduceOp>(builder.getF32Type(), combiner, id, begin, end);
  op->getResult(0).setType(fill(op.getBodyRegion(), [&] { return element(Expr::index(id)); }));
  return op;
}

Value Body::reduce(Combiner combiner, ArrayRef<Expr> extents,
                   llvm::function_ref<Value(Indices)> element) {
  if (extents.empty())
    return element({});
  return reduce(combiner, 0, extents.front(), [&](const Expr &outer) {
    return reduce(combiner, extents.drop_front(), [&](Indices inner) {
      Shape indices{outer};
      llvm::append_range(indices, inner);
      return element(indices);
    });
  });
}

Value Body::when(ArrayRef<Expr> conditions, llvm::function_ref<Value()> value, Value otherwise) {
  auto op = builder.create<WhenOp>(otherwise.getType(), conditions, otherwise);
  fill(op.getBodyRegion(), value);
  return op;
}

Value Body::add(Value a, Value b) {
  return isa<FloatType>(a.getType()) ? make<arith::AddFOp>(a, b) : make<arith::AddIOp>(a, b);
}

Value Body::sub(Value a, Value b) {
  return isa<FloatType>(a.getType()) ? make<arith::SubFOp>(a, b) : make<arith::SubIOp>(a, b);
}

Value Body::mul(Value a, Value b) {
  return isa<FloatType>(a.getType()) ? make<arith::MulFOp>(a, b) : make<arith::MulIOp>(a, b);
}

ComputeOp compute(ImplicitLocOpBuilder &builder, Type type, ElementFn element) {
  auto op = builder.create<ComputeOp>(type, DenseI64ArrayAttr(), false, false);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&op.getBodyRegion());
  Shape indices = loopIndices(op.getType().getRank());
  Body body(builder, indices.size());
  builder.create<YieldOp>(element(body, indices));
  return op;
}

Value gather(ImplicitLocOpBuilder &builder, Value source, ArrayRef<Expr> shape,
             llvm::function_ref<Shape(Indices)> sourceIndices) {
  return compute(builder, tensorType(shape, getElementTypeOrSelf(source)),
                 [&](Body &body, Indices at) { return body.read(source, sourceIndices(at)); });
}

Value reshape(ImplicitLocOpBuilder &builder, Value source, ArrayRef<Expr> shape) {
  Shape from = shapeOf(source);
  if (ArrayRef(from) == shape)
    return source;
  return gather(builder, source, shape, [&](Indices at) {
    // Runs of axes with equal products map onto each other, which keeps divisions to the axes that
    // really merge or split.
    Shape indices;
    for (size_t first = 0; indices.size() < from.size();) {
      ArrayRef<Expr> rest = ArrayRef(from).drop_front(indices.size());
      size_t taken = rest.size();
      size_t given = shape.size() - first;
      for (size_t a = rest.size() - 1; a >= 1; --a)
        for (size_t b = shape.size() - first + 1; b-- > 0;)
          if (product(rest.take_front(a)) == product(shape.slice(first, b)))
            std::tie(taken, given) = std::pair(a, b);
      Expr position;
      for (size_t axis = first; axis < first + given; ++axis)
        if (shape[axis] != 1)
          position = position * shape[axis] + at[axis];
      llvm::append_range(indices, delinearize(position, rest.take_front(taken)));
      first += given;
    }
    return indices;
  });
}

Value transpose(ImplicitLocOpBuilder &builder, Value source, ArrayRef<int64_t> axes) {
  Shape from = shapeOf(source);
  Shape shape = llvm::map_to_vector<4>(axes, [&](int64_t axis) { return from[axis]; });
  return gather(builder, source, shape, [&](Indices at) {
    Shape indices(at.size());
    for (auto [axis, index] : llvm::zip(axes, at))
      indices[axis] = index;
    return indices;
  });
}

} // namespace remx::nn
