// Finds the best few of many values, or all of them, in order. Ties keep the order of their offers.
#pragma once

#include "compiler/routines/Tensor.h"

#include <bit>
#include <limits>
#include <span>

namespace remx::routines {

template <typename T>
using Key = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename K>
struct Ranked {
  K key, index;
};

/// A stable sort. Returns whichever of the two arrays holds the result.
Ranked<uint32_t> *sortByKey(Ranked<uint32_t> *entries, Ranked<uint32_t> *spare, int64_t count);
Ranked<uint64_t> *sortByKey(Ranked<uint64_t> *entries, Ranked<uint64_t> *spare, int64_t count);

/// The workspace of one ranking for each work item, as `legalize::rankingSpace` sizes it.
template <typename T>
using RankingSpace = Out<Key<T>, 3>;

/// Offers collect in a buffer. Whenever that fills, it is sorted and cut, and the last value kept
/// becomes the bar for later offers.
template <typename T>
class Ranking {
public:
  using Entry = Ranked<Key<T>>;

  Ranking(Out<Key<T>, 2> space, int64_t keep, bool ascending = false)
      : entries(reinterpret_cast<Entry *>(space.data)), spare(entries + space.shape[0]),
        capacity(space.shape[0]), keep(keep), flip(ascending ? 0 : ~Key<T>{0}) {}

  bool admits(T value) const { return keyOf(value) <= bar; }

  void offer(T value, int64_t index) {
    if (!admits(value))
      return;
    entries[count++] = {keyOf(value), Key<T>(index)};
    if (count == capacity) {
      finish();
      bar = std::max<Key<T>>(entries[count - 1].key, 1) - 1;
    }
  }

  std::span<const Entry> finish() {
    if (sortByKey(entries, spare, count) == spare)
      std::swap(entries, spare);
    count = std::min(count, keep);
    return {entries, size_t(count)};
  }

private:
  /// Keys ascend from the best value. The two zeros tie, and NaN is greater than any number.
  Key<T> keyOf(T value) const {
    constexpr Key<T> sign = Key<T>{1} << (8 * sizeof(T) - 1);
    auto bits = std::bit_cast<Key<T>>(value);
    if constexpr (std::is_floating_point_v<T>) {
      constexpr auto infinity = std::bit_cast<Key<T>>(std::numeric_limits<T>::infinity());
      Key<T> magnitude = bits & ~sign;
      bits = bits >= sign && magnitude <= infinity ? -magnitude : magnitude;
    }
    return bits ^ sign ^ flip;
  }

  Entry *entries, *spare;
  int64_t capacity, keep, count = 0;
  Key<T> flip, bar = ~Key<T>{0};
};

} // namespace remx::routines
