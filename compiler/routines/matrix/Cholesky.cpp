// Cholesky factors.
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/Cholesky>

namespace remx::routines {
namespace {

template <typename T>
void cholesky(Items items, In<T, 3> inputs, Out<T, 3> factors, Heaps heaps, Faults faults) {
  forEachMatrix(items, inputs.shape[0], heaps, faults, [&](int64_t at) {
    MatrixRef<T> factor = copyInto(factors[at], inputs[at]);
    bool isDefinite = Eigen::LLT<MatrixRef<T>>(factor).info() == Eigen::Success;
    factor.template triangularView<Eigen::StrictlyUpper>().setZero();
    return isDefinite && !factor.diagonal().hasNaN();
  });
}

} // namespace

REMX_FLOAT_ROUTINES(cholesky, cholesky)

} // namespace remx::routines
