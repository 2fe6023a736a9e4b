#include "compiler/optimize/Pairing.h"

#include "compiler/optimize/Packing.h"

using namespace mlir;

namespace remx {

PairedWeights pairWeights(Operation *user, Value packed, int64_t steps,
                          ArrayRef<double> rowPowers) {
  ImplicitLocOpBuilder builder(user->getLoc(), user);
  nn::Shape shape = nn::shapeOf(packed);
  nn::Expr cycles = nn::product(shape);
  auto call = [&](StringRef name, const nn::Shape &result, ValueRange operands,
                  ArrayRef<Attribute> numbers, const nn::Expr &items) {
    Type type = nn::tensorType(result, builder.getF32Type());
    return builder
        .create<nn::RoutineOp>(type, name, operands, builder.getArrayAttr(numbers), items, cycles)
        .getResult(0);
  };
  Value depthScales = call("find_depth_scales", {shape[2]}, packed, {}, shape[2]);
  Value powers = constantMatrix(user, {rowPowers.vec()});
  shape[2] = nn::max(3 * steps, shape[2]) + 2;
  return {call("pair_weights", shape, {packed, depthScales, powers},
               nn::ExprAttr::get(user->getContext(), steps), shape[0] * shape[1]),
          depthScales};
}

} // namespace remx
