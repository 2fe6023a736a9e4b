// Guard pages, which turn a kernel's stray access into a crash. docs/development.md describes them.
#pragma once

#include "runtime/format/Pages.h"

#include <cstdint>

namespace remx::format {

/// The side of each buffer that touches an inaccessible page.
enum class Fence : uint8_t { None, Start, End };

/// What REMX_GUARD_PAGES asks for.
Fence requestedFence();

/// `count` blocks of `size` bytes, with no slack. Every byte is 0xff, so that a float which was
/// never written is NaN. Against an end, a block is only as aligned as its size is.
class FencedBlocks {
public:
  FencedBlocks() = default;
  FencedBlocks(Fence side, size_t size, size_t count = 1);

  std::byte *data() const { return first; }
  size_t stride() const { return distance; }

private:
  Pages pages;
  std::byte *first = nullptr;
  size_t distance = 0;
};

} // namespace remx::format
