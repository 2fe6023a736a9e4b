#include "compiler/legalize/Factorization.h"

#include "compiler/legalize/Batch.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// The matrices of a tensor as Eigen sees them: in one batch, and column by column.
struct Columns {
  Columns(Builder &b, Value matrices, Type element)
      : b(b), batch(shapeOf(matrices)), columns(batch.pop_back_val()), rows(batch.pop_back_val()),
        least(nn::min(rows, columns)),
        tensor(nn::reshape(b, transposeMatrices(b, convert(b, matrices, element)),
                           {nn::product(batch), columns, rows})) {}

  /// Room for so many copies of a matrix, and for the panels of Eigen's blocked algorithms.
  Expr heap(int64_t copies) const { return copies * rows * columns + 256 * (rows + columns); }
  Expr cycles(int64_t factor) const { return nn::floorDiv(factor * rows * columns * least, 16); }

  /// Gives a result the axes of the batch again.
  Value unbatch(Value result) const {
    return nn::reshape(b, result, join(batch, Indices(shapeOf(result)).drop_front()));
  }
  Value asMatrices(Value result) const { return transposeMatrices(b, unbatch(result)); }

  Builder &b;
  Shape batch;
  Expr columns, rows, least;
  Value tensor;
};

} // namespace

Value transposeMatrices(Builder &b, Value matrices) {
  auto axes = llvm::to_vector(llvm::seq(std::ssize(shapeOf(matrices))));
  std::swap(axes.back(), axes.end()[-2]);
  return nn::transpose(b, matrices, axes);
}

Value cholesky(Builder &b, Value matrices, Type element) {
  Columns x(b, matrices, element);
  return x.asMatrices(callOnBatch(b, {.stem = "cholesky",
                                      .operands = {x.tensor},
                                      .results = {{x.rows, x.rows}},
                                      .heap = x.heap(3),
                                      .cycles = x.cycles(1),
                                      .fault = "a matrix is not positive definite"})[0]);
}

Value pivots(Builder &b, Value matrices, Type element) {
  // The routine takes rows, and this transpose cancels that of `Columns`.
  Columns x(b, transposeMatrices(b, matrices), element);
  return x.unbatch(callOnBatch(b, {.stem = "pivots",
                                   .operands = {x.tensor},
                                   .results = {{x.rows}},
                                   .heap = x.heap(1),
                                   .cycles = x.cycles(2)})[0]);
}

std::pair<Value, Value> qr(Builder &b, Value matrices, Type element) {
  Columns x(b, matrices, element);
  ResultRange results = callOnBatch(b, {.stem = "qr",
                                        .operands = {x.tensor},
                                        .results = {{x.least, x.rows}, {x.columns, x.least}},
                                        .heap = x.heap(8),
                                        .cycles = x.cycles(8)});
  return {x.asMatrices(results[0]), x.asMatrices(results[1])};
}

Value solve(Builder &b, Value matrices, Value sides, bool isLower, Type element) {
  // The routines take rows, and these transposes cancel those of `Columns`.
  Columns x(b, transposeMatrices(b, matrices), element), y(b, transposeMatrices(b, sides), element);
  return y.unbatch(callOnBatch(b, {.stem = isLower ? "solve_lower" : "solve",
                                   .operands = {x.tensor, y.tensor},
                                   .results = {{y.columns, y.rows}},
                                   .heap = x.heap(1),
                                   .cycles = x.cycles(2) + y.cycles(4),
                                   .fault = isLower ? nullptr : "a matrix is singular"})[0]);
}

std::pair<Value, Value> eigen(Builder &b, Value matrices, bool isSymmetric, bool wantsVectors) {
  Columns x(b, matrices, b.getF64Type());
  ResultRange results = callOnBatch(
      b, {.stem = isSymmetric ? "symmetric_eigen" : "general_eigen",
          .operands = {x.tensor},
          .results = {{x.rows}, {x.rows, x.rows}},
          .numbers = {wantsVectors},
          .heap = x.heap(isSymmetric ? 6 : 12),
          .cycles = x.cycles(64),
          .fault = isSymmetric ? "the eigenvalues of a matrix do not converge; it may not be finite"
                               : "the eigenvalues of a matrix are complex, or do not converge"});
  return {x.unbatch(results[0]), x.asMatrices(results[1])};
}

Svd svd(Builder &b, Value matrices) {
  Columns x(b, matrices, b.getF64Type());
  ResultRange results = callOnBatch(
      b, {.stem = "svd",
          .operands = {x.tensor},
          .results = {{x.least, x.rows}, {x.least}, {x.least, x.columns}},
          .heap = x.heap(32),
          .cycles = x.cycles(128),
          .fault = "the singular values of a matrix do not converge; it may not be finite"});
  return {x.asMatrices(results[0]), x.unbatch(results[1]), x.unbatch(results[2])};
}

} // namespace remx::legalize
