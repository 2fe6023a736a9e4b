// Square and triangular systems, and determinants, by elimination with partial pivoting. Matrices
// are row-major here, and worked on a strip of columns at a time. Eigen takes four times as long.
#include "compiler/routines/Strips.h"
#include "compiler/routines/matrix/Batch.h"

#include <numeric>
#include <optional>

namespace remx::routines {
namespace {

/// Some columns of a matrix with `height` rows.
template <typename T>
class Strip {
public:
  static constexpr int64_t width = stripColumns<T>;

  explicit Strip(int64_t height) : rows(width, height) {}

  /// Takes the columns from `left` on. Row `k` is the source's row `order[k]`, if there is an
  /// order.
  void take(In<T, 2> source, int64_t left, const int64_t *order = nullptr) {
    for (int64_t row = 0; row < height(); ++row)
      storeRow(at(row), loadRow(&source[order ? order[row] : row][left],
                                std::min(width, source.shape[1] - left)));
  }

  void put(Out<T, 2> target, int64_t left) {
    for (int64_t row = 0; row < height(); ++row)
      storeRow(&target[row][left], loadRow(at(row)), std::min(width, target.shape[1] - left));
  }

  /// Takes from each row its multiples of those above it, of which only the first `known` count.
  void substituteDown(In<T, 2> lower, int64_t known, bool hasUnitDiagonal) {
    for (int64_t top = 0; top < height(); top += tileRows) {
      int64_t depth = std::min(top, known);
      auto products = multiplyTile(lower, top, 0, depth, at(0));
      for (int64_t row = top; row < std::min(top + tileRows, height()); ++row) {
        StripRow<T> rest = remainder(lower, row, depth, std::min(row, known), products[row - top]);
        storeRow(at(row), hasUnitDiagonal ? rest : rest / lower[row][row]);
      }
    }
  }

  void substituteUp(In<T, 2> upper) {
    for (int64_t end = height(); end > 0; end -= tileRows) {
      int64_t top = std::max<int64_t>(end - tileRows, 0);
      auto products = multiplyTile(upper, top, end, height() - end, at(end));
      for (int64_t row = end; row-- > top;)
        storeRow(at(row),
                 remainder(upper, row, row + 1, end, products[row - top]) / upper[row][row]);
    }
  }

  /// The row, from `first` on, with the largest magnitude in `column`.
  int64_t findPivot(int64_t first, int64_t column) {
    int64_t best = first;
    T largest = std::abs(at(first)[column]);
    for (int64_t row = first + 1; row < height(); ++row)
      if (T size = std::abs(at(row)[column]); size > largest)
        std::tie(best, largest) = std::pair(row, size);
    return best;
  }

  /// Swaps row `chosen` into row `pivot`, and leaves below it in `column` the multiples of it that
  /// are taken from the columns to the right.
  void eliminate(int64_t pivot, int64_t chosen, int64_t column) {
    T divisor = at(chosen)[column];
    StripRow<T> source = loadRow(at(chosen));
    storeRow(at(chosen), loadRow(at(pivot)));
    storeRow(at(pivot), source);
    StripRow<T> lanes;
    for (int lane = 0; lane < width; ++lane)
      lanes[lane] = T(lane);
    for (int64_t row = pivot + 1; row < height() && divisor != 0; ++row) {
      StripRow<T> multiple = at(row)[column] / divisor;
      StripRow<T> old = loadRow(at(row));
      storeRow(at(row), lanes > T(column)    ? old - multiple * source
                        : lanes == T(column) ? multiple
                                             : old);
    }
  }

private:
  int64_t height() const { return rows.cols(); }
  T *at(int64_t row) { return rows.data() + row * width; }

  [[gnu::always_inline]] StripRow<T> remainder(In<T, 2> matrix, int64_t row, int64_t first,
                                               int64_t end, StripRow<T> taken) {
    for (int64_t k = first; k < end; ++k)
      taken += matrix[row][k] * loadRow(at(k));
    return loadRow(at(row)) - taken;
  }

  Matrix<T> rows;
};

/// The rows of a square matrix, in `order`, are the product of the two triangles in `factors`. The
/// lower one has ones on its diagonal.
template <typename T>
struct Lu {
  explicit Lu(int64_t size)
      : strip(size), storage(size, size), order(size), factors{storage.data(), {size, size}} {}

  void compute(In<T, 2> matrix) {
    int64_t size = factors.shape[0];
    std::ranges::copy(matrix, factors.data);
    std::iota(order.begin(), order.end(), 0);
    sign = 1;
    for (int64_t left = 0; left < size; left += strip.width) {
      strip.take(factors, left);
      strip.substituteDown(factors, left, /*hasUnitDiagonal=*/true);
      for (int64_t row = left; row < std::min(left + strip.width, size); ++row) {
        int64_t chosen = strip.findPivot(row, row - left);
        strip.eliminate(row, chosen, row - left);
        if (chosen == row)
          continue;
        std::swap(order[row], order[chosen]);
        sign = -sign;
        if (size > strip.width)
          std::ranges::swap_ranges(factors[row], factors[chosen]);
      }
      strip.put(factors, left);
    }
  }

  Strip<T> strip;
  Matrix<T> storage;
  Eigen::VectorX<int64_t> order;
  Out<T, 2> factors;
  T sign = 1;
};

template <typename T>
void solve(Items items, In<T, 3> matrices, In<T, 3> sides, Out<T, 3> solutions, Heaps heaps,
           Faults faults) {
  std::optional<Lu<T>> shared;
  forEachMatrix(items, sides.shape[0], heaps, faults, [&](int64_t at) {
    Lu<T> &lu = shared ? *shared : shared.emplace(matrices.shape[1]);
    lu.compute(matrices[at]);
    for (int64_t left = 0; left < sides.shape[2]; left += lu.strip.width) {
      lu.strip.take(sides[at], left, lu.order.data());
      lu.strip.substituteDown(lu.factors, matrices.shape[1], /*hasUnitDiagonal=*/true);
      lu.strip.substituteUp(lu.factors);
      lu.strip.put(solutions[at], left);
    }
    return (lu.storage.diagonal().array() != 0).all();
  });
}

template <typename T>
void solveLower(Items items, In<T, 3> triangles, In<T, 3> sides, Out<T, 3> solutions, Heaps heaps,
                Faults faults) {
  std::optional<Strip<T>> shared;
  forEachMatrix(items, sides.shape[0], heaps, faults, [&](int64_t at) {
    Strip<T> &strip = shared ? *shared : shared.emplace(triangles.shape[1]);
    for (int64_t left = 0; left < sides.shape[2]; left += strip.width) {
      strip.take(sides[at], left);
      strip.substituteDown(triangles[at], triangles.shape[1], /*hasUnitDiagonal=*/false);
      strip.put(solutions[at], left);
    }
    return true;
  });
}

/// Numbers whose product is the determinant.
template <typename T>
void pivots(Items items, In<T, 3> matrices, Out<T, 2> factors, Heaps heaps, Faults faults) {
  std::optional<Lu<T>> shared;
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Lu<T> &lu = shared ? *shared : shared.emplace(matrices.shape[1]);
    lu.compute(matrices[at]);
    for (int64_t k = 0; k < factors.shape[1]; ++k)
      factors[at][k] = lu.factors[k][k] * (k == 0 ? lu.sign : 1);
    return true;
  });
}

} // namespace

REMX_FLOAT_ROUTINES(solve, solve)
REMX_FLOAT_ROUTINES(solve_lower, solveLower)
REMX_FLOAT_ROUTINES(pivots, pivots)

} // namespace remx::routines
