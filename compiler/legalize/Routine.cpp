#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {

ResultRange call(Builder &b, const Routine &routine) {
  auto numbers = llvm::map_to_vector(routine.numbers, [&](const Routine::Number &x) -> Attribute {
    if (const auto *real = std::get_if<double>(&x))
      return b.getF64FloatAttr(*real);
    return nn::ExprAttr::get(b.getContext(), std::get<Expr>(x));
  });
  return b
      .create<nn::RoutineOp>(routine.results, routine.name, routine.operands,
                             b.getArrayAttr(numbers), routine.items, routine.cycles)
      .getResults();
}

std::string nameFor(StringRef stem, Type tensorOrElement) {
  std::string name;
  llvm::raw_string_ostream(name) << stem << '_' << getElementTypeOrSelf(tensorOrElement);
  return name;
}

Value restore(Builder &b, Value result, Type tensor) {
  return convert(b, nn::reshape(b, result, shapeOf(tensor)), getElementTypeOrSelf(tensor));
}

void rejectWhere(Builder &b, Indices shape, StringRef message, Formula isFault) {
  Value any = compute(b, Expr(1), b.getI64Type(), [&](Element &e, Indices) {
    auto flag = [&](Indices at) { return isFault(e, at).to(b.getI32Type()); };
    return e.reduce(Combiner::Max, shape, flag) > 0;
  });
  size_t earlier = 0;
  b.getBlock()->getParentOp()->getParentOp()->walk([&](nn::MeasureOp) { ++earlier; });
  Expr fault = Expr::symbol("fault." + std::to_string(earlier));
  measure(b, fault, any);
  b.create<nn::RequireOp>(Shape{-fault}, message);
}

void measure(Builder &b, const Expr &extent, Value count) {
  b.create<nn::MeasureOp>(extent.asAtom()->name, count);
}

Value nonzero(Builder &b, Value mask, const Expr &count) {
  Expr length = shapeOf(mask)[0];
  ResultRange results = call(b, {.name = "nonzero",
                                 .operands = {convert(b, mask, b.getI1Type())},
                                 .results = {nn::tensorType(length, b.getI64Type()),
                                             nn::tensorType(Expr(1), b.getI64Type())},
                                 .cycles = length});
  measure(b, count, results[1]);
  return results[0];
}

} // namespace remx::legalize
