// The eigenvalues, ascending, and the eigenvectors of a matrix that is given by its lower triangle.
// Eigen reduces it to three diagonals, and the QR iteration here does the rest.
#include "compiler/routines/matrix/Basis.h"

#include <Eigen/Eigenvalues>

#include <numeric>

namespace remx::routines {
namespace {

/// A symmetric tridiagonal matrix whose largest element is about 1.
struct Diagonals {
  bool splitsAfter(int64_t row) const {
    return isNegligible(beside[row], main[row], main[row + 1]);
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
    double scale = normalise(lower);
    Eigen::Tridiagonalization<Matrix<double>> reduction(lower);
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
