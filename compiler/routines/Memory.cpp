// The C library's memory functions, which LLVM calls wherever it recognises their loops.
#include "compiler/routines/Vector.h"

#include <cstddef>
#include <cstdint>

using namespace remx::routines;

namespace {

/// Calls `body` with the largest power of two, up to `Size`, that fits in `count`. Whole blocks of
/// that size and one more, which ends where the bytes do, then cover them.
template <int Size = 32, typename Body>
void withBlockSize(size_t count, Body body) {
  if (count >= Size)
    body.template operator()<Size>();
  else if constexpr (Size > 1)
    withBlockSize<Size / 2>(count, body);
}

} // namespace

extern "C" {

void *memmove(void *target, const void *source, size_t count) {
  auto *to = static_cast<uint8_t *>(target);
  const auto *from = static_cast<const uint8_t *>(source);
  withBlockSize(count, [=]<int Size>() {
    size_t last = count - Size;
    auto head = load<Size>(from);
    auto tail = load<Size>(from + last);
    if (uintptr_t(to) - uintptr_t(from) >= count)
      for (size_t at = Size; at < last; at += Size)
        store(to + at, load<Size>(from + at));
    else
      for (size_t at = last; at > Size; at -= Size)
        store(to + at - Size, load<Size>(from + at - Size));
    store(to, head);
    store(to + last, tail);
  });
  return target;
}

void *memcpy(void *target, const void *source, size_t count) {
  return memmove(target, source, count);
}

void *memset(void *target, int value, size_t count) {
  auto *to = static_cast<uint8_t *>(target);
  withBlockSize(count, [=]<int Size>() {
    Vector<uint8_t, Size> block = uint8_t(value);
    for (size_t at = 0; at < count - Size; at += Size)
      store(to + at, block);
    store(to + count - Size, block);
  });
  return target;
}

} // extern "C"
