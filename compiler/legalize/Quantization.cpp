// Lowers the parts of quantised operators.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {

Value lower(Builder &b, mx::SaturateOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return saturate(e.read(op.getInput(), at), getElementTypeOrSelf(op.getType()));
  });
}

Value lower(Builder &b, mx::ByTypeOp op) {
  Type element = getElementTypeOrSelf(op.getInput());
  double value = op.getValues()[element.isInteger(8) ? size_t(element.isUnsignedInteger()) : 2];
  return compute(b, op.getType(),
                 [&](Element &e, Indices) { return e.constant(value, b.getF32Type()); });
}

} // namespace remx::legalize
