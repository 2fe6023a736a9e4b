// The C library's memory functions, which LLVM calls wherever it recognises their loops.
#include <cstddef>
#include <cstdint>

namespace {

/// Bytes at any alignment, which may belong to an object of any type.
template <size_t Size>
struct [[gnu::packed, gnu::may_alias]] Block {
  using Bytes = uint8_t __attribute__((ext_vector_type(Size)));
  Bytes bytes;
};

template <size_t Size>
Block<Size> &blockAt(const void *base, size_t offset) {
  return *reinterpret_cast<Block<Size> *>(static_cast<char *>(const_cast<void *>(base)) + offset);
}

/// Calls `body` with the largest power of two, up to `Size`, that fits in `count`. Whole blocks of
/// that size and one more, which ends where the bytes do, then cover them.
template <size_t Size = 32, typename Body>
[[gnu::always_inline]] inline void withBlockSize(size_t count, Body body) {
  if (count >= Size)
    body.template operator()<Size>();
  else if constexpr (Size > 1)
    withBlockSize<Size / 2>(count, body);
}

} // namespace

extern "C" {

void *memmove(void *target, const void *source, size_t count) {
  withBlockSize(count, [&]<size_t Size>() __attribute__((always_inline)) {
    size_t last = count - Size;
    auto head = blockAt<Size>(source, 0).bytes;
    auto tail = blockAt<Size>(source, last).bytes;
    if (uintptr_t(target) - uintptr_t(source) >= count)
      for (size_t at = Size; at < last; at += Size)
        blockAt<Size>(target, at).bytes = blockAt<Size>(source, at).bytes;
    else
      for (size_t at = last; at > Size; at -= Size)
        blockAt<Size>(target, at - Size).bytes = blockAt<Size>(source, at - Size).bytes;
    blockAt<Size>(target, 0).bytes = head;
    blockAt<Size>(target, last).bytes = tail;
  });
  return target;
}

void *memcpy(void *target, const void *source, size_t count) {
  return memmove(target, source, count);
}

void *memset(void *target, int value, size_t count) {
  withBlockSize(count, [&]<size_t Size>() __attribute__((always_inline)) {
    for (size_t at = 0; at < count - Size; at += Size)
      blockAt<Size>(target, at).bytes = uint8_t(value);
    blockAt<Size>(target, count - Size).bytes = uint8_t(value);
  });
  return target;
}

} // extern "C"
