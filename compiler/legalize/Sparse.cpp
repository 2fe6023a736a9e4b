// Lowers the operators of sparse tensors to dense ones. KeepSparse.cpp avoids that where it can.
#include "compiler/legalize/Csr.h"
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {

Value lower(Builder &b, mx::CsrOp op) {
  Shape shape = shapeOf(op.getType());
  return expand(b, {op.getValues(), op.getColumns(), op.getStarts(), shape[0], shape[1]},
                op.getType().getElementType());
}

Value lower(Builder &b, mx::StoredOp op) {
  Shape shape = shapeOf(op.getType());
  size_t kept = op.getRows() ? 1 : shape.size();
  Value stored =
      compute(b, Indices(shape).take_front(kept), b.getI32Type(), [&](Element &e, Indices at) {
        return e.reduce(Combiner::Max, Indices(shape).drop_front(kept), [&](Indices inner) {
          return (e.read(op.getInput(), join(at, inner)) != 0).to(b.getI32Type());
        });
      });
  return compute(b, op.getType(),
                 [&](Element &e, Indices at) { return e.read(stored, at.take_front(kept)); });
}

Value lower(Builder &b, mx::RetainOp op) {
  // The indices are the columns of a matrix of one row, whose column sums count them.
  Shape count = shapeOf(op.getIndices());
  Value starts = compute(b, Expr(2), b.getI64Type(),
                         [&](Element &e, Indices at) { return e.index(at[0] * count[0]); });
  Csr named{ones(b, count, b.getF32Type()), convert(b, op.getIndices(), b.getI64Type()), starts, 1,
            shapeOf(op.getInput())[0]};
  Value hits = sumAlong(b, named, 0, b.getF32Type());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return select(e.read(hits, {at[0], 0}) > 0, e.read(op.getInput(), at), 0);
  });
}

} // namespace remx::legalize
