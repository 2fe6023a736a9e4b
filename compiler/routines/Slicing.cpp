// Finds the order of slices after an insertion.
#include "compiler/routines/Routine.h"

#include <utility>

namespace remx::routines {
namespace {

/// The old slices are numbered first, and then the new ones, each of which goes in front of the old
/// one at its position. It is a counting sort, with `starts` one longer than the old axis.
void interleave(Items, In<int64_t, 1> positions, Out<int64_t, 1> order, Out<int64_t, 1> starts) {
  int64_t old = starts.size() - 1;
  auto confine = [&](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + old : at, 0, old); };
  std::ranges::fill(starts, 0);
  for (int64_t position : positions)
    ++starts[confine(position)];
  for (int64_t at = 0, next = 0; at <= old; ++at) {
    next += std::exchange(starts[at], next);
    if (at < old)
      order[next++] = at;
  }
  for (int64_t added = 0; added < positions.size(); ++added)
    order[starts[confine(positions[added])]++] = old + added;
}

} // namespace

REMX_ROUTINE(interleave, interleave)

} // namespace remx::routines
