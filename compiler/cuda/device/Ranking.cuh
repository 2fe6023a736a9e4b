// Sorting and suppression, by all the threads of a block together. Each routine takes the number of
// entries that shared memory holds, and then the words of its namesake in compiler/routines.

namespace routines {

template <typename T>
struct KeyOf {
  using Type = uint32_t;
};
template <>
struct KeyOf<double> {
  using Type = uint64_t;
};
template <>
struct KeyOf<int64_t> {
  using Type = uint64_t;
};

/// The best `keep` of some values, in order, with ties in the order of their indices. Offers
/// collect in a buffer. When that is nearly full it is sorted and cut, and the last value kept is
/// the bar.
template <typename T>
struct Ranking {
  using Key = typename KeyOf<T>::Type;
  struct Entry {
    Key key, index;
  };

  /// `spaces` has `spaceLength` pairs of entries for each block.
  __device__ Ranking(int64_t sharedEntries, Pointer spaces, int64_t spaceLength, int64_t keep)
      : entries((Entry *)sharedMemory() + 1), capacity(sharedEntries), keep(keep) {
    if (keep + blockDim.x > capacity) {
      capacity = 2 * spaceLength;
      entries = (Entry *)spaces + blockIdx.x * capacity;
    }
  }

  /// `offer(index, value)` says whether there is a value at that index, and sets it.
  template <typename Offer>
  __device__ void rank(int64_t length, bool ascending, Offer offer) {
    auto *shared = (uint32_t *)sharedMemory();
    Key bar = ~Key(0);
    for (int64_t first = 0; first < length; first += blockDim.x) {
      if (count + blockDim.x > capacity) {
        cut();
        bar = count > 0 ? entries[count - 1].key : 0;
      }
      __syncthreads();
      if (threadIdx.x == 0)
        *shared = uint32_t(count);
      __syncthreads();
      T value;
      int64_t index = first + threadIdx.x;
      if (index < length && offer(index, value))
        if (Key key = ascending ? keyOf(value) : ~keyOf(value); key <= bar)
          entries[atomicAdd(shared, 1u)] = {key, Key(index)};
      __syncthreads();
      count = *shared;
    }
    cut();
  }

  Entry *entries;
  int64_t count = 0;

private:
  /// The two zeros tie, and NaN is greater than any number.
  __device__ static Key keyOf(T value) {
    constexpr Key sign = Key(1) << (8 * sizeof(T) - 1);
    auto bits = arith::bitcast<Key>(value);
    if (T(0.5) != 0)
      bits = bits >= sign && value == value ? -(bits & ~sign) : bits & ~sign;
    return bits ^ sign;
  }

  /// A bitonic network in which every comparison ascends, so that it needs no padding.
  __device__ void cut() {
    for (int64_t run = 2; run < 2 * count; run *= 2)
      for (int64_t distance = run / 2; distance > 0; distance /= 2) {
        for (int64_t pair = threadIdx.x;; pair += blockDim.x) {
          int64_t low = 2 * pair - (pair & (distance - 1));
          int64_t high = low ^ (distance == run / 2 ? run - 1 : distance);
          if (low >= count)
            break;
          if (high >= count)
            continue;
          Entry a = entries[low], b = entries[high];
          if (a.key > b.key || (a.key == b.key && a.index > b.index))
            entries[low] = b, entries[high] = a;
        }
        __syncthreads();
      }
    count = count < keep ? count : keep;
  }

  int64_t capacity, keep;
};

/// Calls `body` with this thread's share of the numbers from `first` to before `end`.
template <typename Body>
REMX_INLINE void share(int64_t first, int64_t end, Body body) {
  for (int64_t at = first + threadIdx.x; at < end; at += blockDim.x)
    body(at);
}

template <typename T>
__device__ void top(int64_t sharedEntries, Pointer input, int64_t, int64_t length, Pointer values,
                    int64_t, int64_t keep, Pointer indices, int64_t, int64_t, Pointer spaces,
                    int64_t, int64_t spaceLength, int64_t, int64_t ascending) {
  const T *line = (T *)input + blockIdx.x * length;
  Ranking<T> ranking(sharedEntries, spaces, spaceLength, keep);
  ranking.rank(length, ascending, [&](int64_t at, T &value) { return value = line[at], true; });
  share(0, ranking.count, [&](int64_t place) {
    int64_t index = ranking.entries[place].index;
    ((T *)values)[blockIdx.x * keep + place] = line[index];
    ((int64_t *)indices)[blockIdx.x * keep + place] = index;
  });
}

template <typename T>
struct Box {
  T left, top, right, bottom, area, kind;

  /// `margin` is 1 where coordinates number pixels and both ends belong to the box, and else 0.
  __device__ static Box fromCorners(const T *at, T kind, T margin = 0) {
    T width = at[2] - at[0] + margin, height = at[3] - at[1] + margin;
    return {at[0], at[1], at[2], at[3], width < 0 || height < 0 ? 0 : width * height, kind};
  }

  __device__ static Box fromCenter(const T *at, T kind) {
    return {at[0] - at[2] / 2,
            at[1] - at[3] / 2,
            at[0] + at[2] / 2,
            at[1] + at[3] / 2,
            at[2] < 0 || at[3] < 0 ? 0 : at[2] * at[3],
            kind};
  }

  __device__ T overlap(const Box &other, T margin) const {
    auto common = [&](T low, T high, T otherLow, T otherHigh) {
      T length = (high < otherHigh ? high : otherHigh) - (low > otherLow ? low : otherLow) + margin;
      return length > 0 ? length : T(0);
    };
    T both =
        common(left, right, other.left, other.right) * common(top, bottom, other.top, other.bottom);
    return both / (area + other.area - both);
  }
};

/// Goes down the ranking until `most` are kept, and returns how many were. Every thread calls
/// `onKeep(place, index)` for each. An entry's key is then zero unless it was suppressed.
template <typename T, typename BoxOf, typename OnKeep>
__device__ int64_t suppress(Ranking<T> &ranking, T threshold, T margin, int64_t most, BoxOf boxOf,
                            OnKeep onKeep) {
  __syncthreads();
  share(0, ranking.count, [&](int64_t at) { ranking.entries[at].key = 0; });
  __syncthreads();
  int64_t kept = 0;
  for (int64_t best = 0; best < ranking.count && kept < most; ++best) {
    if (ranking.entries[best].key != 0)
      continue;
    onKeep(kept++, int64_t(ranking.entries[best].index));
    Box<T> box = boxOf(int64_t(ranking.entries[best].index));
    share(best + 1, ranking.count, [&](int64_t at) {
      if (ranking.entries[at].key != 0)
        return;
      Box<T> other = boxOf(int64_t(ranking.entries[at].index));
      if (other.kind == box.kind && box.overlap(other, margin) > threshold)
        ranking.entries[at].key = 1;
    });
    __syncthreads();
  }
  return kept;
}

template <typename T>
__device__ void boxNms(int64_t sharedEntries, Pointer input, int64_t, int64_t length, int64_t width,
                       Pointer output, int64_t, int64_t, int64_t, Pointer spaces, int64_t,
                       int64_t spaceLength, int64_t, Pointer, int64_t, int64_t, int64_t, int64_t,
                       double threshold, double validScore, int64_t topk, int64_t boxColumn,
                       int64_t scoreColumn, int64_t classColumn, int64_t background,
                       int64_t acrossClasses, int64_t fromCenter, int64_t toCenter) {
  const T *rows = (T *)input + blockIdx.x * length * width;
  T *results = (T *)output + blockIdx.x * length * width;
  Ranking<T> ranking(sharedEntries, spaces, spaceLength, topk);
  ranking.rank(length, false, [&](int64_t at, T &score) {
    score = rows[at * width + scoreColumn];
    return score > T(validScore) &&
           (classColumn < 0 || rows[at * width + classColumn] != T(background));
  });
  auto boxOf = [&](int64_t index) {
    const T *row = rows + index * width;
    T kind = acrossClasses || classColumn < 0 ? 0 : math::trunc(row[classColumn]);
    return fromCenter ? Box<T>::fromCenter(row + boxColumn, kind)
                      : Box<T>::fromCorners(row + boxColumn, kind);
  };
  auto copy = [&](int64_t place, int64_t index) {
    const T *box = rows + index * width + boxColumn;
    share(0, width, [&](int64_t column) {
      int64_t part = column - boxColumn;
      T value = box[part];
      // MXNet leaves a box alone if it starts with a negative number, taking it for padding.
      if (fromCenter != toCenter && part >= 0 && part < 4 && !(box[0] < 0)) {
        T a = box[part % 2], b = box[part % 2 + 2];
        value = toCenter ? (part < 2 ? (a + b) / 2 : b - a) : (part < 2 ? a - b / 2 : a + b / 2);
      }
      results[place * width + column] = value;
    });
  };
  int64_t kept = suppress(ranking, T(threshold), T(0), length, boxOf, copy);
  share(kept * width, length * width, [&](int64_t at) { results[at] = -1; });
}

template <typename T>
__device__ void multiboxDetection(int64_t sharedEntries, Pointer allClasses, int64_t,
                                  int64_t length, Pointer allScores, int64_t, int64_t,
                                  Pointer allBoxes, int64_t, int64_t, int64_t, Pointer output,
                                  int64_t, int64_t, int64_t, Pointer spaces, int64_t,
                                  int64_t spaceLength, int64_t, Pointer, int64_t, int64_t, int64_t,
                                  int64_t, double limit, int64_t topk, int64_t acrossClasses) {
  const T *classes = (T *)allClasses + blockIdx.x * length;
  const T *scores = (T *)allScores + blockIdx.x * length;
  const T *boxes = (T *)allBoxes + blockIdx.x * length * 4;
  T *results = (T *)output + blockIdx.x * length * 6;
  auto write = [&](int64_t place, int64_t anchor, bool kept) {
    T *row = results + place * 6;
    row[0] = kept ? classes[anchor] : -1;
    row[1] = scores[anchor];
    for (int part = 0; part < 4; ++part)
      row[2 + part] = boxes[anchor * 4 + part];
  };
  T threshold = T(limit);
  bool suppresses = threshold > 0 && threshold <= 1;

  // The anchors of the foreground come first in their own order, so each thread takes a run of
  // them.
  auto *counts = (uint32_t *)sharedMemory();
  int64_t first = length * threadIdx.x / blockDim.x, end = length * (threadIdx.x + 1) / blockDim.x;
  counts[threadIdx.x] = 0;
  for (int64_t anchor = first; anchor < end; ++anchor)
    counts[threadIdx.x] += !(classes[anchor] < 0);
  __syncthreads();
  int64_t place = 0, total = 0;
  for (uint32_t thread = 0; thread < blockDim.x; total += counts[thread++])
    place = thread == threadIdx.x ? total : place;
  for (int64_t anchor = first; anchor < end; ++anchor)
    if (!(classes[anchor] < 0))
      write(place++, anchor, !suppresses);
  share(total * 6, length * 6, [&](int64_t at) { results[at] = -1; });
  if (!suppresses)
    return;

  Ranking<T> ranking(sharedEntries, spaces, spaceLength, topk);
  ranking.rank(length, false,
               [&](int64_t at, T &score) { return score = scores[at], !(classes[at] < 0); });
  // Here, unlike in the other two, an overlap at the threshold suppresses.
  auto justBelow = arith::bitcast<T>(arith::bitcast<typename KeyOf<T>::Type>(threshold) - 1);
  auto boxOf = [&](int64_t at) {
    return Box<T>::fromCorners(boxes + at * 4, acrossClasses ? 0 : classes[at]);
  };
  suppress(ranking, justBelow, T(0), length, boxOf, [](int64_t, int64_t) {});
  share(0, ranking.count,
        [&](int64_t at) { write(at, ranking.entries[at].index, ranking.entries[at].key == 0); });
}

template <typename T>
__device__ void proposal(int64_t sharedEntries, Pointer allScores, int64_t, int64_t length,
                         Pointer allBoxes, int64_t, int64_t, int64_t, Pointer images, int64_t,
                         int64_t imageWidth, Pointer allRegions, int64_t, int64_t wanted, int64_t,
                         Pointer allRegionScores, int64_t, int64_t, Pointer spaces, int64_t,
                         int64_t spaceLength, int64_t, Pointer, int64_t, int64_t, int64_t, int64_t,
                         double threshold, int64_t topk, int64_t minSize) {
  const T *boxes = (T *)allBoxes + blockIdx.x * length * 4;
  T *regions = (T *)allRegions + blockIdx.x * wanted * 5;
  T *regionScores = (T *)allRegionScores + blockIdx.x * wanted;
  T leastSide = T(minSize) * ((T *)images)[blockIdx.x * imageWidth + 2];
  auto isSmall = [&](int64_t at) {
    const T *box = boxes + at * 4;
    return box[2] - box[0] + 1 < leastSide || box[3] - box[1] + 1 < leastSide;
  };
  auto scoreOf = [&](int64_t at) {
    return isSmall(at) ? -1 : ((T *)allScores)[blockIdx.x * length + at];
  };
  auto boxOf = [&](int64_t at) {
    const T *box = boxes + at * 4;
    T growth = isSmall(at) ? leastSide / 2 : 0;
    T grown[] = {box[0] - growth, box[1] - growth, box[2] + growth, box[3] + growth};
    return Box<T>::fromCorners(grown, 0, 1);
  };
  Ranking<T> ranking(sharedEntries, spaces, spaceLength, topk);
  ranking.rank(length, false, [&](int64_t at, T &score) { return score = scoreOf(at), true; });
  auto write = [&](int64_t place, int64_t at) {
    if (threadIdx.x != 0)
      return;
    Box<T> box = boxOf(at);
    T *row = regions + place * 5;
    row[0] = T(blockIdx.x), row[1] = box.left, row[2] = box.top, row[3] = box.right,
    row[4] = box.bottom;
    regionScores[place] = scoreOf(at);
  };
  int64_t kept = suppress(ranking, T(threshold), T(1), wanted, boxOf, write);
  share(kept, wanted, [&](int64_t place) {
    for (int part = 0; part < 5; ++part)
      regions[place * 5 + part] = regions[place % kept * 5 + part];
    regionScores[place] = regionScores[place % kept];
  });
}

} // namespace routines
