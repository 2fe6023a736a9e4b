// The eigenvalues and unit eigenvectors of any matrix for which they are real.
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/Eigenvalues>

namespace remx::routines {
namespace {

void generalEigen(Items items, In<double, 3> matrices, Out<double, 2> values,
                  Out<double, 3> vectors, Heaps heaps, Faults faults, bool wantsVectors) {
  // MXNet's bound on an imaginary part.
  constexpr double negligible = 1e-15;
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Eigen::EigenSolver<Matrix<double>> solver(matrixOf(matrices[at]), wantsVectors);
    if (solver.info() != Eigen::Success)
      return false;
    bool isReal = true;
    for (int64_t k = 0; k < values.shape[1]; ++k) {
      values[at][k] = solver.eigenvalues()[k].real();
      isReal &= std::abs(solver.eigenvalues()[k].imag()) <= negligible;
    }
    if (wantsVectors) {
      copyOut(solver.pseudoEigenvectors(), vectors[at].data);
      MatrixRef<double> result = matrixOf(vectors[at]);
      for (auto vector : result.colwise())
        vector /= pointsBackwards(vector) ? -vector.norm() : vector.norm();
    }
    return isReal;
  });
}

} // namespace

REMX_ROUTINE(general_eigen_f64, generalEigen)

} // namespace remx::routines
