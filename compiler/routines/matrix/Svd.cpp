// The thin singular value decomposition, left * diag(values) * transpose(right).
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/SVD>

namespace remx::routines {
namespace {

void svd(Items items, In<double, 3> matrices, Out<double, 3> lefts, Out<double, 2> values,
         Out<double, 3> rights, Heaps heaps, Faults faults) {
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Eigen::BDCSVD<Matrix<double>, Eigen::ComputeThinU | Eigen::ComputeThinV> solver(
        Matrix<double>(matrixOf(matrices[at])));
    if (solver.info() != Eigen::Success)
      return false;
    copyOut(solver.singularValues(), values[at].data);
    copyOut(solver.matrixU(), lefts[at].data);
    copyOut(solver.matrixV(), rights[at].data);
    MatrixRef<double> left = matrixOf(lefts[at]), right = matrixOf(rights[at]);
    for (int64_t k = 0; k < values.shape[1]; ++k) {
      if (pointsBackwards(right.col(k))) {
        left.col(k) *= -1;
        right.col(k) *= -1;
      }
    }
    return true;
  });
}

} // namespace

REMX_ROUTINE(svd_f64, svd)

} // namespace remx::routines
