#include "compiler/legalize/Csr.h"

#include "compiler/legalize/Routine.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// Calls a routine that takes the matrix and perhaps `dense`, in the nearest type that it has.
Value callOn(Builder &b, StringRef stem, const Csr &matrix, Value dense, Indices shape,
             Type element, const Expr &items) {
  Type working = isa<FloatType>(element) ? workingType(element) : b.getI64Type();
  SmallVector<Value> operands{convert(b, matrix.values, working), matrix.columns, matrix.starts};
  if (dense)
    operands.push_back(convert(b, dense, working));
  // Each entry is likely to miss the cache.
  Expr perEntry = dense ? 16 + nn::floorDiv(shape[1], 4) : 4;
  Expr cycles = shapeOf(matrix.values)[0] * perEntry + nn::floorDiv(nn::product(shape), 4);
  Value result = call(b, {.name = nameFor(stem, working),
                          .operands = operands,
                          .results = {nn::tensorType(shape, working)},
                          .items = items,
                          .cycles = cycles})[0];
  return convert(b, result, element);
}

} // namespace

Value multiply(Builder &b, const Csr &matrix, Value dense, Type element) {
  return callOn(b, "csr_product", matrix, dense, {matrix.rowCount, shapeOf(dense)[1]}, element,
                matrix.rowCount);
}

Value multiplyTransposed(Builder &b, const Csr &matrix, Value dense, Type element) {
  return callOn(b, "csr_transposed_product", matrix, dense, {matrix.columnCount, shapeOf(dense)[1]},
                element, 1);
}

Value expand(Builder &b, const Csr &matrix, Type element) {
  return callOn(b, "csr_expand", matrix, nullptr, {matrix.rowCount, matrix.columnCount}, element,
                matrix.rowCount);
}

Value sumAlong(Builder &b, const Csr &matrix, size_t axis, Type element) {
  if (axis == 0)
    return multiplyTransposed(b, matrix, ones(b, {matrix.rowCount, 1}, element), element);
  // All columns become the first, so that the ones need not be as many as they are.
  Csr narrow = matrix;
  narrow.columns = compute(b, matrix.columns.getType(), [&](Element &e, Indices at) {
    return min(e.read(matrix.columns, at), 0);
  });
  return multiply(b, narrow, ones(b, {1, 1}, element), element);
}

Value sampleAtEntries(Builder &b, const Csr &matrix, Value dense) {
  Shape entries = shapeOf(matrix.columns);
  Value rows = call(b, {.name = "csr_entry_rows",
                        .operands = {matrix.starts},
                        .results = {matrix.columns.getType()},
                        .cycles = entries[0]})[0];
  return compute(b, entries, getElementTypeOrSelf(dense), [&](Element &e, Indices at) {
    Shape position;
    SmallVector<Scalar> gathered;
    Shape extents = shapeOf(dense);
    for (auto [axis, extent] : llvm::enumerate(extents)) {
      position.push_back(extent == 1 ? Expr(0) : Expr::operand(gathered.size()));
      if (extent != 1)
        gathered.push_back(max(e.read(axis + 1 == extents.size() ? matrix.columns : rows, at), 0));
    }
    return e.read(dense, position, gathered);
  });
}

Value ones(Builder &b, Indices shape, Type element) {
  return compute(b, shape, element, [&](Element &e, Indices) { return e.constant(1, element); });
}

} // namespace remx::legalize
