// The matrix product in f64, which the generated products do not cover.
#include "compiler/routines/Routine.h"
#include "compiler/routines/Strips.h"

namespace remx::routines {
namespace {

constexpr int64_t stripDepth = 256, stripWidth = stripColumns<double>;

/// An item is a block of `blockRows` by `blockColumns` of one matrix of the result.
void multiply(Items items, In<double, 3> lhs, In<double, 3> rhs, Out<double, 3> result,
              int64_t blockRows, int64_t blockColumns) {
  auto [batch, height, depth] = lhs.shape;
  int64_t width = rhs.shape[2];
  int64_t down = (height + blockRows - 1) / blockRows;
  int64_t across = (width + blockColumns - 1) / blockColumns;
  alignas(StripRow<double>) std::array<double, stripDepth * stripWidth> strip;
  for (int64_t item : items) {
    int64_t matrix = item / across / down;
    int64_t top = item / across % down * blockRows;
    int64_t left = item % across * blockColumns;
    int64_t bottom = std::min(top + blockRows, height);
    int64_t right = std::min(left + blockColumns, width);
    In<double, 2> factor = rhs[matrix];
    // Without any depth, one pass still writes the zeros.
    for (int64_t first = 0; first < std::max<int64_t>(depth, 1); first += stripDepth)
      for (int64_t column = left; column < right; column += stripWidth) {
        int64_t steps = std::min(stripDepth, depth - first);
        int64_t columns = std::min(stripWidth, right - column);
        for (int64_t k = 0; k < steps; ++k)
          storeRow(&strip[k * stripWidth], loadRow(&factor[first + k][column], columns));
        for (int64_t row = top; row < bottom; row += tileRows) {
          auto products = multiplyTile(lhs[matrix], row, first, steps, strip.data());
          for (int64_t offset = 0; offset < std::min(tileRows, bottom - row); ++offset) {
            double *target = &result[matrix][row + offset][column];
            StripRow<double> earlier = first > 0 ? loadRow(target, columns) : StripRow<double>{};
            storeRow(target, earlier + products[offset], columns);
          }
        }
      }
  }
}

} // namespace

REMX_ROUTINE(multiply_f64, multiply)

} // namespace remx::routines
