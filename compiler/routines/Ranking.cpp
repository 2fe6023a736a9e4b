#include "compiler/routines/Ranking.h"

#include "compiler/routines/Vector.h"

#include <utility>

namespace remx::routines {
namespace {

/// Counts for each entry those that go before it: quadratic, but in vectors and without branches.
template <typename K>
Ranked<K> *sortByCounting(const Ranked<K> *entries, Ranked<K> *sorted, int64_t count) {
  constexpr int width = 16;
  Vector<K, width> lane;
  for (int at = 0; at < width; ++at)
    lane[at] = at;
  for (int64_t first = 0; first < count; first += width) {
    int64_t used = std::min<int64_t>(width, count - first);
    std::array<K, width> block{};
    for (int64_t at = 0; at < used; ++at)
      block[at] = entries[first + at].key;
    auto keys = load<width>(block.data());
    // A comparison gives -1 where it holds.
    decltype(keys < keys) places = 0;
    for (int64_t at = 0; at < first; ++at)
      places -= entries[at].key <= keys;
    for (int64_t at = 0; at < used; ++at)
      places -= (block[at] < keys) | ((block[at] == keys) & (K(at) < lane));
    for (int64_t at = first + used; at < count; ++at)
      places -= entries[at].key < keys;
    for (int64_t at = 0; at < used; ++at)
      sorted[places[at]] = entries[first + at];
  }
  return sorted;
}

/// A radix sort from the lowest byte up, which skips the bytes that all keys share.
template <typename K>
Ranked<K> *sortByBytes(Ranked<K> *entries, Ranked<K> *spare, int64_t count) {
  K varying = 0;
  for (int64_t at = 0; at < count; ++at)
    varying |= entries[at].key ^ entries[0].key;
#pragma nounroll
  for (size_t shift = 0; shift < 8 * sizeof(K); shift += 8) {
    if (uint8_t(varying >> shift) == 0)
      continue;
    std::array<int64_t, 256> places{};
    for (const Ranked<K> &entry : std::span(entries, count))
      ++places[uint8_t(entry.key >> shift)];
    for (int64_t total = 0; int64_t &place : places)
      total += std::exchange(place, total);
    for (Ranked<K> entry : std::span(entries, count))
      spare[places[uint8_t(entry.key >> shift)]++] = entry;
    std::swap(entries, spare);
  }
  return entries;
}

template <typename K>
Ranked<K> *sortEntries(Ranked<K> *entries, Ranked<K> *spare, int64_t count) {
  constexpr int64_t mostCounted = 128;
  return count <= mostCounted ? sortByCounting(entries, spare, count)
                              : sortByBytes(entries, spare, count);
}

} // namespace

Ranked<uint32_t> *sortByKey(Ranked<uint32_t> *entries, Ranked<uint32_t> *spare, int64_t count) {
  return sortEntries(entries, spare, count);
}

Ranked<uint64_t> *sortByKey(Ranked<uint64_t> *entries, Ranked<uint64_t> *spare, int64_t count) {
  return sortEntries(entries, spare, count);
}

} // namespace remx::routines
