// The thin QR decomposition. Eigen's reflections have the signs of LAPACK's.
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/QR>

namespace remx::routines {
namespace {

template <typename T>
void qr(Items items, In<T, 3> matrices, Out<T, 3> bases, Out<T, 3> triangles, Heaps heaps,
        Faults faults) {
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Eigen::HouseholderQR<Matrix<T>> factors(matrixOf(matrices[at]));
    Matrix<T> basis = Matrix<T>::Identity(bases.shape[2], bases.shape[1]);
    factors.householderQ().applyThisOnTheLeft(basis);
    copyOut(basis, bases[at].data);
    matrixOf(triangles[at]) =
        factors.matrixQR().topRows(basis.cols()).template triangularView<Eigen::Upper>();
    return true;
  });
}

} // namespace

REMX_FLOAT_ROUTINES(qr, qr)

} // namespace remx::routines
