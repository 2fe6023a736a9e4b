// Writes rows at positions given by data.
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

/// A work item is a row of the output, so that repeated positions apply in order on one thread.
template <typename T>
void update(Items rows, In<int64_t, 1> positions, In<T, 2> updates, Out<T, 2> output, bool adds) {
  // Sums of integers wrap.
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  for (int64_t at = 0; at < positions.size(); ++at) {
    if (positions[at] < rows.front() || positions[at] > rows.back())
      continue;
    T *__restrict target = output[positions[at]].data;
    const T *source = updates[at].data;
    for (int64_t column = 0; column < output.shape[1]; ++column)
      target[column] = adds ? T(Sum(target[column]) + Sum(source[column])) : source[column];
  }
}

template <typename T>
void scatter(Items rows, In<int64_t, 1> positions, In<T, 2> updates, In<T, 2> base,
             Out<T, 2> output, bool adds) {
  std::copy(base[rows.front()].begin(), base[rows.back()].end(), output[rows.front()].begin());
  update(rows, positions, updates, output, adds);
}

template <typename T>
void scatterOnZeros(Items rows, In<int64_t, 1> positions, In<T, 2> updates, Out<T, 2> output,
                    bool adds) {
  std::fill(output[rows.front()].begin(), output[rows.back()].end(), T(0));
  update(rows, positions, updates, output, adds);
}

} // namespace

REMX_NUMBER_ROUTINES(scatter, scatter)
REMX_NUMBER_ROUTINES(scatter_on_zeros, scatterOnZeros)

} // namespace remx::routines
