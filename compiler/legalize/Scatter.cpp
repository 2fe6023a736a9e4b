// Lowers the operators that write at or convert coordinates given by data.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

#include <numeric>

using namespace mlir;

namespace remx::legalize {

Value scatter(Builder &b, Type tensor, Value positions, Value updates, Value base, size_t depth,
              bool adds) {
  Shape shape = shapeOf(tensor);
  Type type = workingType(tensor);
  Expr count = nn::product(shapeOf(positions));
  Expr rows = nn::product(Indices(shape).take_front(depth));
  Expr width = nn::product(Indices(shape).drop_front(depth));
  Routine routine{.name = nameFor(base ? "scatter" : "scatter_on_zeros", type),
                  .operands = {nn::reshape(b, positions, count),
                               nn::reshape(b, convert(b, updates, type), {count, width})},
                  .results = {nn::tensorType({rows, width}, type)},
                  .numbers = {adds},
                  .items = rows,
                  // Every thread reads all the positions, so only moving data is worth sharing.
                  .cycles = nn::floorDiv((rows + count) * width, 8)};
  if (base)
    routine.operands.push_back(nn::reshape(b, convert(b, base, type), {rows, width}));
  return convert(b, nn::reshape(b, call(b, routine)[0], shape), getElementTypeOrSelf(tensor));
}

Value lower(Builder &b, mx::ScatterOp op) {
  Shape result = shapeOf(op.getType());
  Value indices = op.getIndices();
  if (Shape shape = shapeOf(indices); shape.size() < 2)
    indices = nn::reshape(b, indices, {1, nn::product(shape)});
  size_t depth = shapeOf(indices).front().constantTerm();
  Shape points = eraseAt(shapeOf(indices), 0);

  Value positions = compute(b, points, b.getI64Type(), [&](Element &e, Indices at) {
    Scalar position = e.index(0);
    for (auto [axis, extent] : llvm::enumerate(Indices(result).take_front(depth))) {
      Scalar index = e.read(indices, join(Expr(int64_t(axis)), at)).to(b.getI64Type());
      position = select((position >= 0) & (index >= 0) & (index < e.index(extent)),
                        position * e.index(extent) + index, -1);
    }
    return position;
  });
  rejectWhere(b, points, "an index is out of range",
              [&](Element &e, Indices at) { return e.read(positions, at) < 0; });

  Value updates =
      nn::gather(b, op.getUpdates(), join(points, Indices(result).drop_front(depth)),
                 [&](Indices at) { return broadcastIndices(shapeOf(op.getUpdates()), at); });
  return scatter(b, op.getType(), positions, updates, op.getBase(), depth, op.getAdds());
}

Value lower(Builder &b, mx::RavelOp op) {
  ArrayRef<int64_t> extents = op.getShape();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    if (!op.getInverse()) {
      Scalar position = e.index(0);
      for (auto [axis, extent] : llvm::enumerate(extents))
        position = position * double(extent) +
                   e.read(op.getInput(), {int64_t(axis), at[0]}).to(b.getI64Type());
      return position;
    }
    // Vectors have no division of 64-bit integers, so an f64 serves wherever it is exact.
    auto truncate = [](Scalar x) { return x.isFloat() ? x.apply<math::TruncOp>() : x; };
    double count = std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies());
    Scalar rest = e.read(op.getInput(), at.drop_front());
    rest = count > 0 && count < 0x1p52 ? truncate(rest.toFloat(64)) : rest.toInteger(64);
    SmallVector<Scalar> coordinates(extents.size(), rest);
    for (size_t axis = extents.size() - 1; axis > 0; --axis) {
      Scalar quotient = truncate(rest / double(extents[axis]));
      coordinates[axis] = rest - quotient * double(extents[axis]);
      coordinates[0] = rest = quotient;
    }
    return e.choose(at[0], extents.size(),
                    [&](size_t axis) { return coordinates[axis].toInteger(64); });
  });
}

Value lower(Builder &b, mx::SliceAssignOp op) {
  Shape shape = shapeOf(op.getType());
  size_t axis = mx::wrapAxis(op.getAxis(), shape.size());
  Expr begin = op.getBounds(shape[axis]).begin;
  int64_t step = std::abs(op.getStep());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Expr distance = op.getStep() > 0 ? at[axis] - begin : begin - at[axis];
    Expr position = nn::floorDiv(distance, step);
    return e.when(
        {distance, shapeOf(op.getValues())[axis] - 1 - position, -nn::mod(distance, step)},
        [&] { return e.read(op.getValues(), replaceAt(at, axis, position)); },
        e.read(op.getInput(), at));
  });
}

} // namespace remx::legalize
