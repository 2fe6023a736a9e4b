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
