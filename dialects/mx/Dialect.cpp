// Registration of the mx dialect, its generated code, and type promotion.
#include "dialects/mx/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/mx/Dialect.cpp.inc"
#include "dialects/mx/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/mx/Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/mx/Ops.cpp.inc"

namespace remx::mx {

void MXDialect::initialize() {
  addTypes<UnknownType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/mx/Ops.cpp.inc"
      >();
}

SmallVector<double, 4> toReals(ArrayAttr numbers) {
  return llvm::map_to_vector<4>(numbers.getAsRange<FloatAttr>(),
                                [](FloatAttr number) { return number.getValueAsDouble(); });
}

Type promote(Type a, Type b) {
  if (a == b)
    return a;
  if (isa<FloatType>(a) != isa<FloatType>(b))
    return isa<FloatType>(a) ? a : b;
  if (a.getIntOrFloatBitWidth() > b.getIntOrFloatBitWidth())
    std::swap(a, b);
  unsigned width = b.getIntOrFloatBitWidth();
  bool losesSign = b.isUnsignedInteger() && !a.isUnsignedInteger() && !a.isInteger(1);
  if (a.getIntOrFloatBitWidth() < width && !losesSign)
    return b;
  // Neither type holds the other.
  Builder builder(a.getContext());
  if (isa<FloatType>(a))
    return builder.getF32Type();
  return builder.getIntegerType(width < 32 ? 32 : 64);
}

} // namespace remx::mx
