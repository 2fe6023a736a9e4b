#include "compiler/legalize/Element.h"

using namespace mlir;

namespace remx::legalize {

Type workingType(Type tensorOrElement) {
  Type element = getElementTypeOrSelf(tensorOrElement);
  mlir::Builder builder(element.getContext());
  if (isa<FloatType>(element))
    return element.isF64() ? element : builder.getF32Type();
  bool isWide = element.getIntOrFloatBitWidth() == 64 || element.isUnsignedInteger(32);
  return isWide ? builder.getI64Type() : builder.getI32Type();
}

Scalar Element::widen(Value stored, Type element) {
  Scalar value(body, stored);
  Type working = workingType(element);
  if (element.isUnsignedInteger() && value.type() != working)
    return value.make<arith::ExtUIOp>(working, value);
  return value.to(working);
}

Scalar Element::read(Value tensor, Indices indices, ArrayRef<Scalar> gathered) {
  return widen(body.read(tensor, indices, llvm::to_vector_of<Value>(gathered)),
               getElementTypeOrSelf(tensor));
}

Scalar Element::readBroadcast(Value tensor, Indices indices) {
  return read(tensor, broadcastIndices(shapeOf(tensor), indices));
}

Scalar Element::number(const Expr &value, Type type) {
  std::optional<int64_t> fixed = value.asConstant();
  return fixed ? constant(double(*fixed), type) : index(value).to(type);
}

Scalar Element::constant(double value, Type element) {
  return widen(
      body.constant(element.isInteger(1) ? double(value != 0) : value, nn::scalarTypeOf(element)),
      element);
}

Scalar Element::choose(const Expr &position, size_t count, function_ref<Scalar(size_t)> value) {
  Scalar result = value(0);
  for (size_t k = 1; k < count; ++k)
    result = select(index(position) == double(k), value(k), result);
  return result;
}

Scalar Element::reduce(Combiner combiner, const Expr &begin, const Expr &end,
                       function_ref<Scalar(const Expr &)> term) {
  return {body,
          body.reduce(combiner, begin, end, [&](const Expr &at) -> Value { return term(at); })};
}

Scalar Element::reduce(Combiner combiner, Indices begins, Indices ends,
                       function_ref<Scalar(Indices)> term) {
  if (begins.empty())
    return term({});
  auto inner = [&](const Expr &outer) {
    return reduce(combiner, begins.drop_front(), ends.drop_front(),
                  [&](Indices rest) { return term(join(outer, rest)); });
  };
  return ends.front() - begins.front() == 1 ? inner(begins.front())
                                            : reduce(combiner, begins.front(), ends.front(), inner);
}

Scalar Element::when(Indices conditions, function_ref<Scalar()> value, Scalar otherwise) {
  Shape open(llvm::make_filter_range(conditions, [](const Expr &x) { return !x.isNonNegative(); }));
  if (open.empty())
    return value();
  return {body, body.when(open, [&]() -> Value { return value(); }, otherwise)};
}

Value compute(Builder &b, Type tensor, Formula formula) {
  return nn::compute(b, tensor, [&](nn::Body &body, Indices at) -> Value {
    Element element(body);
    Scalar value = formula(element, at);
    // An unsigned 32-bit integer is out of reach of a conversion to i32.
    if (value.isFloat() && getElementTypeOrSelf(tensor).isUnsignedInteger(32))
      value = value.to(workingType(tensor));
    return value.to(nn::scalarTypeOf(tensor));
  });
}

Value convert(Builder &b, Value tensor, Type element) {
  if (!tensor || getElementTypeOrSelf(tensor) == element)
    return tensor;
  return compute(b, shapeOf(tensor), element,
                 [&](Element &e, Indices at) { return e.read(tensor, at); });
}

Shape replaceAt(Indices indices, size_t axis, const Expr &index) {
  Shape result(indices);
  result[axis] = index;
  return result;
}

Shape eraseAt(Indices indices, size_t axis) {
  return join(indices.take_front(axis), indices.drop_front(axis + 1));
}

Shape insertAt(Indices indices, size_t axis, const Expr &index) {
  Shape result(indices);
  result.insert(result.begin() + axis, index);
  return result;
}

Shape join(Indices first, Indices second) {
  Shape result(first);
  llvm::append_range(result, second);
  return result;
}

Shape broadcastIndices(Indices shape, Indices indices) {
  Shape result(indices.take_back(shape.size()));
  for (auto [index, extent] : llvm::zip(result, shape))
    if (extent == 1)
      index = 0;
  return result;
}

} // namespace remx::legalize
