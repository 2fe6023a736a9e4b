// Vectors of a fixed length, which LLVM splits into as many of the target's registers as they need.
#pragma once

#include <cstdint>

namespace remx::routines {

template <typename T, int Length>
using Vector = T __attribute__((ext_vector_type(Length)));

template <int Length, typename T>
Vector<T, Length> load(const T *source) {
  Vector<T, Length> values;
  __builtin_memcpy_inline(&values, source, sizeof values);
  return values;
}

template <typename T, int Length>
void store(T *target, Vector<T, Length> values) {
  __builtin_memcpy_inline(target, &values, sizeof values);
}

/// Covers `count` elements with calls `body.operator()<Length>(start)`, the longest vectors first.
template <typename T, int Length = 256 / sizeof(T)>
[[gnu::always_inline]] inline void forEachVector(int64_t count, auto body, int64_t start = 0) {
  for (; start + Length <= count; start += Length)
    body.template operator()<Length>(start);
  if constexpr (Length > 1)
    forEachVector<T, (Length + 3) / 4>(count, body, start);
}

} // namespace remx::routines
