// Lowers transforms along the last axis.
#include "compiler/legalize/Batch.h"
#include "compiler/legalize/Csr.h"
#include "compiler/legalize/Lowerings.h"

#include <numbers>

using namespace mlir;

namespace remx::legalize {
namespace {

Value asRows(Builder &b, Value tensor) {
  Shape shape = shapeOf(tensor);
  return nn::reshape(b, tensor, {nn::product(Indices(shape).drop_back()), shape.back()});
}

/// The powers of a root of unity, as real and imaginary parts.
Value rootsOfUnity(Builder &b, const Expr &length, double turn, Type element) {
  return compute(b, {length, 2}, element, [&](Element &e, Indices at) {
    Scalar angle = e.number(at[0], b.getF64Type()) * turn / e.number(length, b.getF64Type());
    return select(e.index(at[1]) == 0, angle.apply<math::CosOp>(), angle.apply<math::SinOp>());
  });
}

} // namespace

Value lower(Builder &b, mx::FourierOp op) {
  bool inverse = op.getInverse();
  Type working = workingType(op.getType());
  Value rows = asRows(b, op.getInput());
  Expr count = shapeOf(rows)[0];
  Expr length = shapeOf(inverse ? op.getType() : rows.getType()).back();
  Value signals = compute(b, {count, length, 2}, working, [&](Element &e, Indices at) {
    return inverse ? e.read(rows, {at[0], 2 * at[1] + at[2]})
                   : select(e.index(at[2]) == 0, e.read(rows, at.drop_back()), 0);
  });
  Value roots = rootsOfUnity(b, length, (inverse ? 2 : -2) * std::numbers::pi, working);
  Value spectra = callOnBatch(b, {.stem = "fourier",
                                  .operands = {signals, roots},
                                  .results = {{length, 2}},
                                  .numbers = {inverse},
                                  .heap = 8 * length,
                                  .cycles = 20 * length})[0];
  if (inverse)
    spectra = nn::gather(b, spectra, {count, length}, [](Indices at) { return join(at, Expr(0)); });
  return convert(b, nn::reshape(b, spectra, shapeOf(op.getType())),
                 getElementTypeOrSelf(op.getType()));
}

Value lower(Builder &b, mx::CountSketchOp op) {
  // The product with a sparse matrix that has one entry in each row.
  Value rows = asRows(b, op.getInput());
  Expr length = shapeOf(rows)[1];
  Value starts =
      compute(b, length + 1, b.getI64Type(), [](Element &e, Indices at) { return e.index(at[0]); });
  Csr sketch{nn::reshape(b, op.getSigns(), length),
             convert(b, nn::reshape(b, op.getHashes(), length), b.getI64Type()), starts, length,
             op.getSize()};
  Value sums = multiplyTransposed(b, sketch, nn::transpose(b, rows, {1, 0}),
                                  getElementTypeOrSelf(op.getType()));
  return nn::reshape(b, nn::transpose(b, sums, {1, 0}), shapeOf(op.getType()));
}

} // namespace remx::legalize
