// Lists the true positions of a mask.
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

void nonzero(Items, In<bool, 1> mask, Out<int64_t, 1> positions, Out<int64_t, 1> count) {
  // A caller's array may hold any byte for true.
  const auto *bytes = reinterpret_cast<const uint8_t *>(mask.data);
  int64_t kept = 0;
  // Every position is written, but only a true one is kept, so the loop has no branch.
  for (int64_t at = 0; at < mask.size(); ++at) {
    positions[kept] = at;
    kept += bytes[at] != 0;
  }
  count[0] = kept;
}

} // namespace

REMX_ROUTINE(nonzero, nonzero)

} // namespace remx::routines
