// Sorting, and the largest or smallest few.
#include "compiler/routines/Ranking.h"
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

template <typename T>
void top(Items rows, In<T, 2> input, Out<T, 2> values, Out<int64_t, 2> indices,
         RankingSpace<T> space, bool ascending) {
  constexpr int64_t block = 64;
  int64_t length = input.shape[1];
  for (int64_t row : rows) {
    const T *line = input[row].data;
    Ranking<T> ranking(space[rows.front()], values.shape[1], ascending);
    for (int64_t first = 0; first < length; first += block) {
      // Once the bar is high, whole blocks fall short of it, and vectors tell so quickly.
      int64_t last = std::min(first + block, length);
      int admitted = 0;
#pragma clang loop interleave(disable)
      for (int64_t at = first; at < last; ++at)
        admitted |= ranking.admits(line[at]);
      for (int64_t at = first; admitted && at < last; ++at)
        ranking.offer(line[at], at);
    }
    for (int64_t place = 0; auto entry : ranking.finish()) {
      values[row][place] = line[entry.index];
      indices[row][place++] = int64_t(entry.index);
    }
  }
}

} // namespace

REMX_NUMBER_ROUTINES(top, top)

} // namespace remx::routines
