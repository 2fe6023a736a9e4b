// The eigenvalues, ascending, and the eigenvectors of a matrix that is given by its lower triangle.
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/Eigenvalues>

namespace remx::routines {
namespace {

void symmetricEigen(Items items, In<double, 3> matrices, Out<double, 2> values,
                    Out<double, 3> vectors, Heaps heaps, Faults faults, bool wantsVectors) {
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Eigen::SelfAdjointEigenSolver<Matrix<double>> solver(
        matrixOf(matrices[at]), wantsVectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    copyOut(solver.eigenvalues(), values[at].data);
    if (wantsVectors) {
      copyOut(solver.eigenvectors(), vectors[at].data);
      MatrixRef<double> result = matrixOf(vectors[at]);
      for (auto vector : result.colwise())
        if (pointsBackwards(vector))
          vector = -vector;
    }
    return solver.info() == Eigen::Success;
  });
}

} // namespace

REMX_ROUTINE(symmetric_eigen_f64, symmetricEigen)

} // namespace remx::routines
