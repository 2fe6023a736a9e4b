// A first-fit allocator, for the few large blocks that a numerical library holds at a time. Its
// functions are weak, so each routine gets private copies that see that routine's own globals.
#include "compiler/routines/Heap.h"

#include <cstdint>
#include <cstring>
#include <new>
#include <vector>

namespace {

/// The header of a block, and the unit of its size.
struct alignas(64) Block {
  size_t units;
  bool isFree;
};

Block *first, *end;

/// Apart from `malloc`, so that LLVM cannot turn `calloc` into a call of itself.
void *allocate(size_t bytes) {
  size_t needed = bytes / sizeof(Block) + 2;
  for (Block *block = first; block != end; block += block->units) {
    if (!block->isFree)
      continue;
    while (block + block->units != end && block[block->units].isFree)
      block->units += block[block->units].units;
    if (block->units < needed)
      continue;
    if (block->units > needed)
      block[needed] = {block->units - needed, true};
    *block = {needed, false};
    return block + 1;
  }
  __builtin_trap();
}

void release(void *bytes) {
  if (bytes)
    static_cast<Block *>(bytes)[-1].isFree = true;
}

} // namespace

[[gnu::weak]] void remx::routines::useAsHeap(void *bytes, size_t count) {
  size_t skipped = -uintptr_t(bytes) % sizeof(Block);
  first = reinterpret_cast<Block *>(static_cast<char *>(bytes) + skipped);
  *first = {(count - skipped) / sizeof(Block), true};
  end = first + first->units;
}

extern "C" {

[[gnu::weak]] void *malloc(size_t bytes) noexcept { return allocate(bytes); }
[[gnu::weak]] void *calloc(size_t count, size_t size) noexcept {
  return std::memset(allocate(count * size), 0, count * size);
}
[[gnu::weak]] void free(void *bytes) noexcept { release(bytes); }

} // extern "C"

[[gnu::weak]] void *operator new(size_t bytes) { return allocate(bytes); }
[[gnu::weak]] void operator delete(void *bytes) noexcept { release(bytes); }
[[gnu::weak]] void operator delete(void *bytes, size_t) noexcept { release(bytes); }

/// What `std::vector` calls for a length that no heap could hold.
// NOLINTNEXTLINE(readability-identifier-naming): the name is libstdc++'s.
[[gnu::weak]] void std::__throw_length_error(const char *) { __builtin_trap(); }
