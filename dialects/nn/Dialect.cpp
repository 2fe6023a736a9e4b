// Registration of the nn dialect, its attributes, and its view of tensor types.
#include "dialects/nn/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/nn/Dialect.cpp.inc"
#include "dialects/nn/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/nn/Attrs.cpp.inc"

namespace remx::nn {

void NNDialect::initialize() {
  addAttributes<ExprAttr, ExprsAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialects/nn/Ops.cpp.inc"
      >();
}

RankedTensorType tensorType(ArrayRef<Expr> shape, Type element) {
  auto extents = llvm::map_to_vector(
      shape, [](const Expr &extent) { return extent.asConstant().value_or(ShapedType::kDynamic); });
  if (!ShapedType::isDynamicShape(extents))
    return RankedTensorType::get(extents, element);
  return RankedTensorType::get(extents, element, ExprsAttr::get(element.getContext(), shape));
}

Shape shapeOf(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  if (auto symbolic = dyn_cast_or_null<ExprsAttr>(type.getEncoding()))
    return Shape(symbolic.getValues());
  return llvm::map_to_vector<4>(type.getShape(), [](int64_t extent) {
    return Expr(ShapedType::isDynamic(extent) ? -1 : extent);
  });
}

Type scalarTypeOf(Type tensor) {
  Type element = getElementTypeOrSelf(tensor);
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(element.getContext(), integer.getWidth());
  return element;
}

int64_t elementBytes(Type tensor) {
  return (getElementTypeOrSelf(tensor).getIntOrFloatBitWidth() + 7) / 8;
}

Type elementTypeFor(format::DType type, MLIRContext *context) {
  using enum format::DType;
  Builder builder(context);
  auto unsignedType = [&](unsigned width) { return builder.getIntegerType(width, false); };
  switch (type) {
  case F32:
    return builder.getF32Type();
  case F64:
    return builder.getF64Type();
  case F16:
    return builder.getF16Type();
  case BF16:
    return builder.getBF16Type();
  case Bool:
    return builder.getI1Type();
  case I8:
    return builder.getI8Type();
  case I16:
    return builder.getI16Type();
  case I32:
    return builder.getI32Type();
  case I64:
    return builder.getI64Type();
  case U8:
    return unsignedType(8);
  case U16:
    return unsignedType(16);
  case U32:
    return unsignedType(32);
  case U64:
    return unsignedType(64);
  }
  return {};
}

std::optional<format::DType> dtypeOf(Type element) {
  for (int32_t flag = 0; flag <= int32_t(format::DType::BF16); ++flag)
    if (elementTypeFor(format::DType(flag), element.getContext()) == element)
      return format::DType(flag);
  return std::nullopt;
}

WeightStore &weightsOf(MLIRContext *context) {
  return context->getOrLoadDialect<NNDialect>()->weights;
}

} // namespace remx::nn
