// The eigenvalues, ascending, and the eigenvectors of a matrix that is given by its lower triangle.
// Eigen reduces it to three diagonals. The QR iteration is written out, so that each sweep's
// rotations are applied together: Eigen's, one at a time, take three times as long.
#include "compiler/routines/Vector.h"
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/Eigenvalues>

#include <numeric>
#include <utility>

namespace remx::routines {
namespace {

using Reduction = Eigen::Tridiagonalization<Matrix<double>>;
using Eigen::VectorXd;

/// An orthogonal matrix, in strips of rows that are each worked on as one vector.
class Basis {
public:
  /// The product of the reflections of `reduction`; or, if not `wanted`, no rows at all.
  Basis(const Reduction &reduction, bool wanted)
      : size(reduction.packedMatrix().rows()), strips(wanted ? (size + width - 1) / width : 0),
        storage(VectorXd::Zero(strips * size * width)) {
    VectorXd scales = reduction.householderCoefficients();
    for (int64_t strip = 0; strip < strips; ++strip) {
      for (int64_t row = strip * width; row < std::min((strip + 1) * width, size); ++row)
        at(strip, row)[row % width] = 1;
      for (int64_t first = 1; first < size; ++first)
        reflect(strip, first, reduction.packedMatrix().col(first - 1).data(), scales[first - 1]);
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
  void reflect(int64_t strip, int64_t first, const double *normal, double scale) {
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

/// A symmetric tridiagonal matrix whose largest element is about 1.
struct Diagonals {
  bool splitsAfter(int64_t row) const {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    return std::abs(beside[row]) <=
           epsilon * (std::abs(main[row]) + std::abs(main[row + 1]) + epsilon);
  }

  /// One implicit QR step on the rows from `first` to `last`, with Wilkinson's shift.
  void sweep(int64_t first, int64_t last, VectorXd &cosines, VectorXd &sines) {
    double half = (main[last - 1] - main[last]) / 2;
    double square = beside[last - 1] * beside[last - 1];
    double shift =
        main[last] - square / (half + std::copysign(std::sqrt(half * half + square), half));
    double kept = main[first] - shift;
    double bulge = beside[first];
    for (int64_t k = first; k < last; ++k) {
      double length = std::sqrt(kept * kept + bulge * bulge);
      // Near underflow the length is inexact, and the bulge is nothing anyway.
      bool turns = length > 1e-140;
      double c = cosines[k] = turns ? kept / length : 1;
      double s = sines[k] = turns ? bulge / length : 0;
      if (k > first)
        beside[k - 1] = turns ? length : kept;
      double mixed = s * (main[k + 1] - main[k]) + 2 * c * beside[k];
      main[k] += s * mixed;
      main[k + 1] -= s * mixed;
      kept = beside[k] = c * mixed - beside[k];
      if (k + 1 < last) {
        bulge = s * beside[k + 1];
        beside[k + 1] *= c;
      }
    }
  }

  /// Leaves the eigenvalues in `main`, and says whether they converged.
  bool diagonalise(Basis &basis) {
    VectorXd cosines(main.size()), sines(main.size());
    int64_t sweepsLeft = 30 * main.size();
    for (int64_t last = main.size() - 1; last > 0 && sweepsLeft > 0;) {
      int64_t first = last;
      while (first > 0 && !splitsAfter(first - 1))
        --first;
      if (first == last) {
        --last;
        continue;
      }
      sweep(first, last, cosines, sines);
      basis.rotate(first, last, cosines, sines);
      --sweepsLeft;
    }
    return sweepsLeft > 0 && !main.hasNaN();
  }

  VectorXd main, beside;
};

void symmetricEigen(Items items, In<double, 3> matrices, Out<double, 2> values,
                    Out<double, 3> vectors, Heaps heaps, Faults faults, bool wantsVectors) {
  int64_t size = matrices.shape[1];
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Matrix<double> lower = matrixOf(matrices[at]).triangularView<Eigen::Lower>();
    double scale = std::max(lower.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
    lower /= scale;
    Reduction reduction(lower);
    Basis basis(reduction, wantsVectors);
    Diagonals diagonals{reduction.diagonal(), reduction.subDiagonal()};
    if (!diagonals.diagonalise(basis))
      return false;

    Eigen::VectorX<int64_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.data(), order.data() + size,
              [&](int64_t a, int64_t b) { return diagonals.main[a] < diagonals.main[b]; });
    MatrixRef<double> result = matrixOf(vectors[at]);
    for (int64_t k = 0; k < size; ++k) {
      values[at][k] = diagonals.main[order[k]] * scale;
      if (!wantsVectors)
        continue;
      basis.copyColumn(order[k], vectors[at][k].data);
      if (pointsBackwards(result.col(k)))
        result.col(k) *= -1;
    }
    return true;
  });
}

} // namespace

REMX_ROUTINE(symmetric_eigen_f64, symmetricEigen)

} // namespace remx::routines
