// What the two QR iterations share. They are written out so that all the steps of a sweep are
// applied to the basis together: Eigen's, one at a time, take several times as long.
#pragma once

#include "compiler/routines/Vector.h"
#include "compiler/routines/matrix/Batch.h"

#include <utility>

namespace remx::routines {

using Eigen::VectorXd;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// Divides `matrix` by its largest magnitude, and returns that.
inline double normalise(Matrix<double> &matrix) {
  double scale = std::max(matrix.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  matrix /= scale;
  return scale;
}

/// Whether an element below the diagonal of a normalised matrix is lost beside its neighbours.
inline bool isNegligible(double element, double above, double beside) {
  return std::abs(element) <= epsilon * (std::abs(above) + std::abs(beside) + epsilon);
}

/// A reflection of three elements in the plane whose normal is (1, second, third).
struct Reflection {
  /// The one that takes (x, y, z) onto the first axis.
  static Reflection of(double x, double y, double z) {
    double largest = std::max({std::abs(x), std::abs(y), std::abs(z)});
    if (largest < std::numeric_limits<double>::min())
      return {};
    x /= largest;
    y /= largest;
    z /= largest;
    double length = std::copysign(std::sqrt(x * x + y * y + z * z), x);
    return {y / (x + length), z / (x + length), (x + length) / length};
  }

  template <typename T>
  [[gnu::always_inline]] void apply(T &x, T &y, T &z) const {
    T along = scale * (x + second * y + third * z);
    x -= along;
    y -= second * along;
    z -= third * along;
  }

  double second = 0, third = 0, scale = 0;
};

/// An orthogonal matrix, in strips of rows that are each worked on as one vector.
class Basis {
public:
  /// The product of the reflections of `reduction`; or, if not `wanted`, no rows at all.
  Basis(const auto &reduction, bool wanted)
      : size(reduction.packedMatrix().rows()), strips(wanted ? (size + width - 1) / width : 0),
        storage(VectorXd::Zero(strips * size * width)) {
    VectorXd scales = reduction.householderCoefficients();
    for (int64_t strip = 0; strip < strips; ++strip) {
      for (int64_t row = strip * width; row < std::min((strip + 1) * width, size); ++row)
        at(strip, row)[row % width] = 1;
      for (int64_t first = 1; first < size; ++first)
        reflectStrip(strip, first, reduction.packedMatrix().col(first - 1).data(),
                     scales[first - 1]);
    }
  }

  /// Turns each column from `first` to before `last` with the next, in that order.
  void rotate(int64_t first, int64_t last, const VectorXd &cosines, const VectorXd &sines) {
    for (int64_t strip = 0; strip < strips; ++strip) {
      Rows carried = get(strip, first);
      for (int64_t k = first; k < last; ++k) {
        Rows next = get(strip, k + 1);
        set(strip, k, cosines[k] * carried + sines[k] * next);
        carried = -sines[k] * carried + cosines[k] * next;
      }
      set(strip, last, carried);
    }
  }

  /// The same with reflections, which reach two columns on, but never past `last`.
  void reflect(int64_t first, int64_t last, const Reflection *reflections) {
    for (int64_t strip = 0; strip < strips && first < last; ++strip) {
      Rows x = get(strip, first);
      Rows y = get(strip, first + 1);
      for (int64_t k = first; k < last; ++k) {
        Rows z = k + 1 < last ? get(strip, k + 2) : Rows{};
        reflections[k].apply(x, y, z);
        set(strip, k, x);
        x = std::exchange(y, z);
      }
      set(strip, last, x);
    }
  }

  void copyColumn(int64_t column, double *target) {
    for (int64_t row = 0; row < size; ++row)
      target[row] = at(row / width, column)[row % width];
  }

private:
  static constexpr int width = 32;
  using Rows = Vector<double, width>;

  double *at(int64_t strip, int64_t column) { return &storage[(strip * size + column) * width]; }
  [[gnu::always_inline]] Rows get(int64_t strip, int64_t column) {
    return load<width>(at(strip, column));
  }
  [[gnu::always_inline]] void set(int64_t strip, int64_t column, Rows rows) {
    store<double, width>(at(strip, column), rows);
  }

  /// The element of `normal` at `first` stands for 1, and those before it for 0.
  void reflectStrip(int64_t strip, int64_t first, const double *normal, double scale) {
    Rows along = get(strip, first);
    Rows other{}; // Two sums hide each other's latency.
    for (int64_t k = first + 1; k < size; ++k)
      along = std::exchange(other, along + normal[k] * get(strip, k));
    along = (along + other) * scale;
    set(strip, first, get(strip, first) - along);
    for (int64_t k = first + 1; k < size; ++k)
      set(strip, k, get(strip, k) - normal[k] * along);
  }

  int64_t size, strips;
  VectorXd storage;
};

} // namespace remx::routines
