#include "compiler/legalize/Batch.h"

using namespace mlir;

namespace remx::legalize {

ResultRange callOnBatch(Builder &b, const BatchRoutine &routine) {
  // Each item has a heap of its own, so there are only as many as threads could use.
  constexpr int64_t mostItems = 32, headersAndPadding = 16384;
  Type type = routine.operands.front().getType();
  Expr count = shapeOf(type).front();
  Expr items = nn::min(count, mostItems);

  SmallVector<Type> types;
  for (const Shape &shape : routine.results)
    types.push_back(nn::tensorType(join(count, shape), getElementTypeOrSelf(type)));
  types.push_back(nn::tensorType({items, routine.heap * nn::elementBytes(type) + headersAndPadding},
                                 b.getIntegerType(8, /*isSigned=*/false)));
  types.push_back(nn::tensorType(items, b.getI64Type()));
  ResultRange results = call(b, {.name = nameFor(routine.stem, type),
                                 .operands = routine.operands,
                                 .results = types,
                                 .numbers = routine.numbers,
                                 .items = items,
                                 .cycles = count * (routine.cycles + 200)});
  if (routine.fault)
    rejectWhere(b, items, routine.fault,
                [&](Element &e, Indices at) { return e.read(results.back(), at) > 0; });
  return results.drop_back(2);
}

} // namespace remx::legalize
