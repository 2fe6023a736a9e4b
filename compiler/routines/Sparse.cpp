// Matrices in compressed sparse row form. The row starts are valid, and an entry whose column is
// out of range counts as absent.
#include "compiler/routines/Routine.h"

#include <cstring>

#pragma clang fp contract(fast)

namespace remx::routines {
namespace {

using Indices = In<int64_t, 1>;

void forEachEntry(Indices columns, Indices starts, int64_t row, int64_t columnCount, auto visit) {
  for (int64_t at = starts[row], end = starts[row + 1]; at < end; ++at)
    if (uint64_t(columns[at]) < uint64_t(columnCount))
      visit(at, columns[at]);
}

/// Covers `begin` up to `end` with blocks whose widths are powers of two, up to `Width`.
template <int Width>
void forEachBlock(int64_t begin, int64_t end, auto visit) {
  for (; end - begin >= Width; begin += Width)
    visit.template operator()<Width>(begin);
  if constexpr (Width > 1)
    forEachBlock<Width / 2>(begin, end, visit);
}

template <typename T>
void product(Items rows, In<T, 1> values, Indices columns, Indices starts, In<T, 2> dense,
             Out<T, 2> result) {
  for (int64_t row : rows)
    forEachBlock<256 / sizeof(T)>(0, dense.shape[1], [&]<int Width>(int64_t first) {
      using Block = T __attribute__((ext_vector_type(Width)));
      Block sum = 0;
      forEachEntry(columns, starts, row, dense.shape[0], [&](int64_t at, int64_t column) {
        Block block;
        std::memcpy(&block, &dense[column][first], sizeof block);
        sum += values[at] * block;
      });
      std::memcpy(&result[row][first], &sum, sizeof sum);
    });
}

template <typename T>
void transposedProduct(Items, In<T, 1> values, Indices columns, Indices starts, In<T, 2> dense,
                       Out<T, 2> result) {
  std::ranges::fill(result, 0);
  for (int64_t row = 0; row < dense.shape[0]; ++row)
    forEachEntry(columns, starts, row, result.shape[0], [&](int64_t at, int64_t column) {
      T value = values[at];
      for (int64_t k = 0; k < dense.shape[1]; ++k)
        result[column][k] += value * dense[row][k];
    });
}

template <typename T>
void expand(Items rows, In<T, 1> values, Indices columns, Indices starts, Out<T, 2> dense) {
  for (int64_t row : rows) {
    std::ranges::fill(dense[row], 0);
    forEachEntry(columns, starts, row, dense.shape[1],
                 [&](int64_t at, int64_t column) { dense[row][column] = values[at]; });
  }
}

/// The row of each entry, or 0 for one that is in none.
void entryRows(Items, Indices starts, Out<int64_t, 1> rows) {
  std::ranges::fill(rows, 0);
  for (int64_t row = 1; row + 1 < starts.size(); ++row)
    std::fill(&rows[starts[row]], &rows[starts[row + 1]], row);
}

} // namespace

REMX_FLOAT_ROUTINES(csr_product, product)
REMX_ROUTINE(csr_product_i64, product<int64_t>)
REMX_FLOAT_ROUTINES(csr_transposed_product, transposedProduct)
REMX_ROUTINE(csr_transposed_product_i64, transposedProduct<int64_t>)
REMX_FLOAT_ROUTINES(csr_expand, expand)
REMX_ROUTINE(csr_expand_i64, expand<int64_t>)
REMX_ROUTINE(csr_entry_rows, entryRows)

} // namespace remx::routines
