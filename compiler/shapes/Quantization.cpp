// Shape rules for the parts of quantised operators.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::SaturateOp op) {
  in.checkFloat(op.getInput());
  auto all = [&](auto holds) {
    return llvm::all_of(op.getLike(), [&](Value tensor) { return holds(in.element(tensor)); });
  };
  Type element = op.getDtype();
  if (!op.getLike().empty() && all([](Type type) { return type.isInteger(8); }))
    element = IntegerType::get(op.getContext(), 8,
                               all([](Type type) { return type.isUnsignedInteger(); })
                                   ? IntegerType::Unsigned
                                   : IntegerType::Signless);
  in.define(op, in.shape(op.getInput()), element);
}

void infer(Inference &in, mx::ByTypeOp op) {
  if (!in.element(op.getInput()).isInteger(8) && op.getValues().size() < 3)
    in.fail("needs a quantised input, of int8 or uint8");
  in.define(op, {1}, Float32Type::get(op.getContext()));
}

} // namespace remx::shapes
