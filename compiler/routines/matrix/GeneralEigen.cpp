// The eigenvalues and unit eigenvectors of any matrix for which they are real. Eigen reduces it to
// Hessenberg form. The QR iteration updates only the block that has yet to converge, since two
// products with the basis give the rest of the triangular form for less.
#include "compiler/routines/matrix/Basis.h"

#include <Eigen/Eigenvalues>

namespace remx::routines {
namespace {

/// A normalised matrix with nothing below its first subdiagonal.
class Hessenberg {
public:
  // An odd number of cache lines between columns spreads a row over the whole cache.
  explicit Hessenberg(const Matrix<double> &packed)
      : size(packed.rows()), h(Matrix<double>::Zero(((size / 8 + 1) | 1) * 8, size + 1)),
        reflections(size) {
    for (int64_t column = 0; column < size; ++column)
      std::copy_n(&packed(0, column), std::min(column + 2, size), &h(0, column));
  }

  /// Says whether it converged with no imaginary part above `bound`.
  bool triangulate(Basis &basis, double bound) {
    int64_t sweepsLeft = 40 * size;
    for (int64_t last = size - 1, tries = 0; last > 0 && sweepsLeft > 0;) {
      int64_t first = last;
      while (first > 0 && !splitsBefore(first))
        --first;
      if (last - first < 2) {
        if (first < last && !solvePair(first, bound))
          return false;
        basis.reflect(first, last, reflections.data());
        last = first - 1;
        tries = 0;
        continue;
      }
      sweep(first, last, /*isStuck=*/++tries % 10 == 0);
      basis.reflect(first, last, reflections.data());
      --sweepsLeft;
    }
    return sweepsLeft > 0;
  }

  double eigenvalue(int64_t k) const { return h(k, k); }

private:
  /// A split has to be final, because the rows above it are no longer updated.
  bool splitsBefore(int64_t row) {
    if (isNegligible(h(row, row - 1), h(row - 1, row - 1), h(row, row)))
      h(row, row - 1) = 0;
    return h(row, row - 1) == 0;
  }

  bool solvePair(int64_t k, double bound) {
    double half = (h(k, k) - h(k + 1, k + 1)) / 2;
    double product = h(k, k + 1) * h(k + 1, k);
    double square = half * half + product;
    double gap = half + std::copysign(std::sqrt(std::max(square, 0.0)), half);
    h(k, k) = h(k + 1, k + 1) + gap;
    h(k + 1, k + 1) = square > 0 ? h(k + 1, k + 1) - product / gap : h(k, k);
    reflections[k] = Reflection::of(gap, h(k + 1, k), 0);
    return square >= 0 || std::sqrt(-square) <= bound;
  }

  /// The first column of the block's product with itself under two shifts, which are the
  /// eigenvalues of its last corner. An arbitrary pair breaks a cycle.
  Reflection startSweep(int64_t first, int64_t last, bool isStuck) const {
    double nudge = std::abs(h(last, last - 1)) + std::abs(h(last - 1, last - 2));
    double upper = h(first, first) - (isStuck ? h(last, last) + nudge : h(last - 1, last - 1));
    double lower = isStuck ? upper : h(first, first) - h(last, last);
    double product = isStuck ? -nudge * nudge / 3 : h(last - 1, last) * h(last, last - 1);
    double below = h(first + 1, first);
    return Reflection::of(upper * lower - product + h(first, first + 1) * below,
                          below * (upper + lower + h(first + 1, first + 1) - h(first, first)),
                          below * h(first + 2, first + 1));
  }

  /// Francis's step. The last reflection leaves its third element alone, which may be padding.
  void sweep(int64_t first, int64_t last, bool isStuck) {
    for (int64_t k = first; k < last; ++k) {
      Reflection reflection = reflections[k] =
          k == first
              ? startSweep(first, last, isStuck)
              : Reflection::of(h(k, k - 1), h(k + 1, k - 1), k + 1 < last ? h(k + 2, k - 1) : 0);
      for (int64_t column = std::max(k - 1, first); column <= last; ++column)
        reflection.apply(h(k, column), h(k + 1, column), h(k + 2, column));
      if (k > first)
        h(k + 1, k - 1) = h(k + 2, k - 1) = 0;
      double *__restrict x = &h(0, k), *__restrict y = &h(0, k + 1), *__restrict z = &h(0, k + 2);
      for (int64_t row = first, end = std::min(k + 3, last); row <= end; ++row)
        reflection.apply(x[row], y[row], z[row]);
    }
  }

  int64_t size;
  Matrix<double> h;
  Eigen::VectorX<Reflection> reflections;
};

/// The eigenvectors of the upper triangle of `t`, whose diagonal is that of `solved`.
Matrix<double> substituteBack(const Matrix<double> &t, const Hessenberg &solved) {
  Matrix<double> vectors = Matrix<double>::Identity(t.rows(), t.cols());
  for (int64_t k = 0; k < t.cols(); ++k) {
    auto x = vectors.col(k).head(k + 1);
    x.head(k) = t.col(k).head(k);
    for (int64_t row = k - 1; row >= 0; --row) {
      double gap = solved.eigenvalue(k) - solved.eigenvalue(row);
      x[row] /= std::abs(gap) < epsilon ? epsilon : gap;
      if (double magnitude = std::abs(x[row]); magnitude > 1e100)
        x /= magnitude;
      x.head(row) += x[row] * t.col(row).head(row);
    }
  }
  return vectors;
}

void generalEigen(Items items, In<double, 3> matrices, Out<double, 2> values,
                  Out<double, 3> vectors, Heaps heaps, Faults faults, bool wantsVectors) {
  // MXNet's bound on an imaginary part.
  constexpr double negligible = 1e-15;
  int64_t size = matrices.shape[1];
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Matrix<double> matrix = matrixOf(matrices[at]);
    if (!matrix.allFinite())
      return false;
    double scale = normalise(matrix);
    Eigen::HessenbergDecomposition<Matrix<double>> reduction(matrix);
    Basis basis(reduction, wantsVectors);
    Hessenberg hessenberg(reduction.packedMatrix());
    if (!hessenberg.triangulate(basis, negligible / scale))
      return false;
    for (int64_t k = 0; k < size; ++k)
      values[at][k] = hessenberg.eigenvalue(k) * scale;
    if (!wantsVectors)
      return true;

    MatrixRef<double> result = matrixOf(vectors[at]);
    for (int64_t k = 0; k < size; ++k)
      basis.copyColumn(k, vectors[at][k].data);
    matrix = Matrix<double>(result.transpose()) * (matrix * result);
    result = result * substituteBack(matrix, hessenberg);
    for (auto vector : result.colwise())
      vector /= pointsBackwards(vector) ? -vector.norm() : vector.norm();
    return true;
  });
}

} // namespace

REMX_ROUTINE(general_eigen_f64, generalEigen)

} // namespace remx::routines
