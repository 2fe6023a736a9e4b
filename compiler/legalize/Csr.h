// What can be done with a matrix in compressed sparse row form, in time that follows its entries.
#pragma once

#include "compiler/legalize/Element.h"

namespace remx::legalize {

/// The operands of an `mx.csr`, and its extents.
struct Csr {
  mlir::Value values, columns, starts;
  Expr rowCount, columnCount;
};

/// These give a matrix of `element`. `dense` is a matrix too.
mlir::Value multiply(Builder &b, const Csr &matrix, mlir::Value dense, mlir::Type element);
mlir::Value multiplyTransposed(Builder &b, const Csr &matrix, mlir::Value dense,
                               mlir::Type element);
mlir::Value expand(Builder &b, const Csr &matrix, mlir::Type element);

/// The sums of each row for axis 1, or of each column for axis 0, as a matrix of one column.
mlir::Value sumAlong(Builder &b, const Csr &matrix, size_t axis, mlir::Type element);

/// The element of `dense`, which broadcasts to the matrix, at each entry's position.
mlir::Value sampleAtEntries(Builder &b, const Csr &matrix, mlir::Value dense);

mlir::Value ones(Builder &b, Indices shape, mlir::Type element);

} // namespace remx::legalize
