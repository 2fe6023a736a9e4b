// The inner loop of a matrix product. A strip of the right operand is copied so that it stays in
// the first cache, and a few rows at a time pass over it with their sums in registers.
#pragma once

#include "compiler/routines/Tensor.h"
#include "compiler/routines/Vector.h"

namespace remx::routines {

/// The sums take 12 registers with AVX2, and 24 with NEON.
constexpr int64_t tileRows = 6;
template <typename T>
constexpr int stripColumns = 64 / sizeof(T);

template <typename T>
using StripRow = Vector<T, stripColumns<T>>;

/// The first `count` elements, then zeros.
template <typename T>
[[gnu::always_inline]] inline StripRow<T> loadRow(const T *source,
                                                  int64_t count = stripColumns<T>) {
  if (count == stripColumns<T>)
    return load<stripColumns<T>>(source);
  StripRow<T> row{};
  int64_t first = 0;
  if (count >= stripColumns<T> / 2) {
    first = stripColumns<T> / 2;
    row.lo = load<stripColumns<T> / 2>(source);
  }
  for (int64_t column = first; column < count; ++column)
    row[column] = source[column];
  return row;
}

template <typename T>
[[gnu::always_inline]] inline void storeRow(T *target, StripRow<T> row,
                                            int64_t count = stripColumns<T>) {
  if (count == stripColumns<T>)
    return store<T, stripColumns<T>>(target, row);
  int64_t first = 0;
  if (count >= stripColumns<T> / 2) {
    first = stripColumns<T> / 2;
    store<T, stripColumns<T> / 2>(target, row.lo);
  }
  for (int64_t column = first; column < count; ++column)
    target[column] = row[column];
}

/// The products of `strip` with `depth` columns of `matrix`, from column `first` on, for the rows
/// from `top` on. The last row stands in for any past it.
template <typename T>
[[gnu::always_inline]] inline std::array<StripRow<T>, tileRows>
multiplyTile(In<T, 2> matrix, int64_t top, int64_t first, int64_t depth, const T *strip) {
#pragma clang fp contract(fast)
  std::array<const T *, tileRows> rows;
  for (int64_t row = 0; row < tileRows; ++row)
    rows[row] = matrix[std::min(top + row, matrix.shape[0] - 1)].data + first;
  std::array<StripRow<T>, tileRows> sums{};
  for (int64_t k = 0; k < depth; ++k)
#pragma unroll
    for (int64_t row = 0; row < tileRows; ++row)
      sums[row] += rows[row][k] * loadRow(strip + k * stripColumns<T>);
  std::array<StripRow<T>, tileRows> products = sums;
  return products;
}

} // namespace remx::routines
