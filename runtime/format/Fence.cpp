#include "runtime/format/Fence.h"

#include "runtime/format/Layout.h"

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace remx::format {

Fence requestedFence() {
  const char *side = std::getenv("REMX_GUARD_PAGES");
  if (!side || !*side)
    return Fence::None;
  return std::string_view(side) == "start" ? Fence::Start : Fence::End;
}

FencedBlocks::FencedBlocks(Fence side, size_t size, size_t count) {
  // Wide enough that an access which is a row off does not jump over it.
  constexpr size_t guard = 256 << 10;
  size_t room = alignUp(size, Pages::pageSize());
  distance = guard + room;
  pages = Pages::inaccessible(count * distance + guard);
  for (size_t block = 0; block < count; ++block)
    std::memset(pages.makeWritable(guard + block * distance, room), 0xff, room);
  first = pages.data() + guard + (side == Fence::Start ? 0 : room - size);
}

} // namespace remx::format
