// The matrix product in f64, which the generated products do not cover. A strip of the right
// operand is copied so that it stays in the first cache, and a few rows at a time pass over it with
// their sums in registers.
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

/// The sums take 12 registers with AVX2, and 24 with NEON.
constexpr int64_t tileRows = 6, stripColumns = 8, stripDepth = 256;

using StripRow = double __attribute__((vector_size(stripColumns * sizeof(double))));

/// The first `count` elements, then zeros.
void load(StripRow &row, const double *source, int64_t count) {
  if (count == stripColumns) {
    __builtin_memcpy(&row, source, sizeof row);
    return;
  }
  row = StripRow{};
  for (int64_t column = 0; column < count; ++column)
    row[column] = source[column];
}

void store(const StripRow &row, double *target, int64_t count) {
  if (count == stripColumns) {
    __builtin_memcpy(target, &row, sizeof row);
    return;
  }
  for (int64_t column = 0; column < count; ++column)
    target[column] = row[column];
}

void multiplyTile(const std::array<const double *, tileRows> &rows, const StripRow *strip,
                  int64_t depth, std::array<StripRow, tileRows> &products) {
#pragma clang fp contract(fast)
  std::array<StripRow, tileRows> sums{};
  for (int64_t k = 0; k < depth; ++k)
#pragma unroll
    for (int64_t row = 0; row < tileRows; ++row)
      sums[row] += rows[row][k] * strip[k];
  products = sums;
}

/// An item is a block of `blockRows` by `blockColumns` of one matrix of the result.
void multiply(Items items, In<double, 3> lhs, In<double, 3> rhs, Out<double, 3> result,
              int64_t blockRows, int64_t blockColumns) {
  auto [batch, height, depth] = lhs.shape;
  int64_t width = rhs.shape[2];
  int64_t down = (height + blockRows - 1) / blockRows;
  int64_t across = (width + blockColumns - 1) / blockColumns;
  std::array<StripRow, stripDepth> strip;
  for (int64_t item : items) {
    int64_t matrix = item / across / down;
    int64_t top = item / across % down * blockRows;
    int64_t left = item % across * blockColumns;
    int64_t bottom = std::min(top + blockRows, height);
    int64_t right = std::min(left + blockColumns, width);
    In<double, 2> factor = rhs[matrix];
    // Without any depth, one pass still writes the zeros.
    for (int64_t first = 0; first < std::max<int64_t>(depth, 1); first += stripDepth)
      for (int64_t column = left; column < right; column += stripColumns) {
        int64_t steps = std::min(stripDepth, depth - first);
        int64_t columns = std::min(stripColumns, right - column);
        for (int64_t k = 0; k < steps; ++k)
          load(strip[k], &factor[first + k][column], columns);
        for (int64_t row = top; row < bottom; row += tileRows) {
          std::array<const double *, tileRows> rows;
          for (int64_t offset = 0; offset < tileRows; ++offset)
            rows[offset] = lhs[matrix][std::min(row + offset, bottom - 1)].data + first;
          std::array<StripRow, tileRows> products;
          multiplyTile(rows, strip.data(), steps, products);
          for (int64_t offset = 0; offset < std::min(tileRows, bottom - row); ++offset) {
            double *target = &result[matrix][row + offset][column];
            StripRow earlier{};
            if (first > 0)
              load(earlier, target, columns);
            store(earlier + products[offset], target, columns);
          }
        }
      }
  }
}

} // namespace

REMX_ROUTINE(multiply_f64, multiply)

} // namespace remx::routines
