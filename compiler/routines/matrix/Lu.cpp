// Square systems and determinants, by elimination with partial pivoting.
#include "compiler/routines/matrix/Batch.h"

#include <Eigen/LU>

namespace remx::routines {
namespace {

template <typename T>
using Lu = Eigen::PartialPivLU<Matrix<T>>;

template <typename T>
void solve(Items items, In<T, 3> matrices, In<T, 3> sides, Out<T, 3> solutions, Heaps heaps,
           Faults faults) {
  forEachMatrix(items, sides.shape[0], heaps, faults, [&](int64_t at) {
    Lu<T> lu(matrixOf(matrices[at]));
    matrixOf(solutions[at]) = lu.solve(matrixOf(sides[at]));
    return (lu.matrixLU().diagonal().array() != 0).all();
  });
}

/// Numbers whose product is the determinant.
template <typename T>
void pivots(Items items, In<T, 3> matrices, Out<T, 2> factors, Heaps heaps, Faults faults) {
  forEachMatrix(items, matrices.shape[0], heaps, faults, [&](int64_t at) {
    Lu<T> lu(matrixOf(matrices[at]));
    std::ranges::copy(lu.matrixLU().diagonal(), factors[at].data);
    factors[at][0] *= T(lu.permutationP().determinant());
    return true;
  });
}

} // namespace

REMX_FLOAT_ROUTINES(solve, solve)
REMX_FLOAT_ROUTINES(pivots, pivots)

} // namespace remx::routines
