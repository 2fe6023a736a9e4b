// Scans, counts and searches.
#include "compiler/routines/Routine.h"

namespace remx::routines {
namespace {

/// An order in which NaN is greatest, since sorting by `<` could then run off the array.
template <typename T>
bool precedes(T a, T b) {
  return a < b || (a == a && b != b); // NOLINT(misc-redundant-expression)
}

/// Integers wrap.
template <typename T>
T add(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return T(std::make_unsigned_t<T>(a) + b);
  else
    return a + b;
}

/// Along the middle axis. An item is up to `width` columns of one matrix.
template <typename T>
void cumsum(Items items, In<T, 3> input, Out<T, 3> sums, int64_t width) {
  auto [matrices, rows, columns] = input.shape;
  int64_t blocks = (columns + width - 1) / width;
  for (int64_t item : items) {
    int64_t first = item % blocks * width;
    const T *from = input[item / blocks].data + first;
    T *to = sums[item / blocks].data + first;
    int64_t count = std::min(width, columns - first);
    if (columns == 1) {
      T sum = 0;
      for (int64_t row = 0; row < rows; ++row)
        to[row] = sum = add(sum, from[row]);
      continue;
    }
    for (int64_t start = 0; start < rows * columns; start += columns)
      for (int64_t at = start; at < start + count; ++at)
        to[at] = start == 0 ? from[at] : add(to[at - columns], from[at]);
  }
}

template <typename T>
void accumulate(In<int64_t, 1> positions, Out<T, 1> totals, auto weightAt) {
  std::ranges::fill(totals, 0);
  for (int64_t at = 0; at < positions.size(); ++at)
    if (int64_t bin = positions[at]; bin >= 0 && bin < totals.size())
      totals[bin] = add<T>(totals[bin], weightAt(at));
}

void tally(Items, In<int64_t, 1> positions, Out<int64_t, 1> counts) {
  accumulate(positions, counts, [](int64_t) { return 1; });
}

template <typename T>
void tallyWeights(Items, In<int64_t, 1> positions, In<T, 1> weights, Out<T, 1> totals) {
  accumulate(positions, totals, [&](int64_t at) { return weights[at]; });
}

template <typename T>
void search(Items items, In<T, 1> sorted, In<T, 1> values, Out<int64_t, 1> places) {
  int64_t count = sorted.size();
  if (count == 0)
    return void(std::fill_n(&places[items.front()], items.size(), 0));
  auto first = double(sorted[0]);
  double density = double(count - 1) / (double(sorted[count - 1]) - first);
  for (int64_t at : items) {
    T x = values[at];
    // Evenly spaced elements are common, and need no bisection.
    double guess = (double(x) - first) * density;
    int64_t low = guess > 0 ? int64_t(std::min(guess, double(count - 1))) : 0;
    if ((low > 0 && x < sorted[low]) || (low + 1 < count && x >= sorted[low + 1])) {
      low = 0;
      for (int64_t left = count; left > 1; left -= left / 2)
        low += sorted[low + left / 2] <= x ? left / 2 : 0;
    }
    places[at] = low + (sorted[low] <= x ? 1 : 0);
  }
}

template <typename T>
void sortRows(Items rows, In<T, 2> input, Out<T, 2> sorted) {
  for (int64_t row : rows) {
    std::ranges::copy(input[row], sorted[row].data);
    std::sort(sorted[row].begin(), sorted[row].end(), [](T a, T b) { return precedes(a, b); });
  }
}

/// Of rows. All results but `inverse` are filled only up to `count`.
template <typename T>
void unique(Items, In<T, 2> rows, Out<int64_t, 1> firsts, Out<int64_t, 1> inverse,
            Out<int64_t, 1> counts, Out<int64_t, 1> count, Out<int64_t, 2> workspace) {
  // With its first element at hand, most comparisons need not fetch a row.
  struct Entry {
    T head;
    int64_t row;
  };
  static_assert(sizeof(Entry) == 2 * sizeof(int64_t));
  auto [length, width] = rows.shape;
  auto *entries = reinterpret_cast<Entry *>(workspace.data);
  for (int64_t row = 0; row < length; ++row)
    entries[row] = {width > 0 ? rows[row][0] : T(), row};
  auto compare = [&](const Entry &a, const Entry &b) {
    int order = precedes(b.head, a.head) - precedes(a.head, b.head);
    for (int64_t at = 1; order == 0 && at < width; ++at)
      order =
          precedes(rows[b.row][at], rows[a.row][at]) - precedes(rows[a.row][at], rows[b.row][at]);
    return order;
  };
  std::sort(entries, entries + length,
            [&](const Entry &a, const Entry &b) { return compare(a, b) < 0; });

  int64_t last = -1;
  for (int64_t at = 0; at < length; ++at) {
    int64_t row = entries[at].row;
    if (at == 0 || compare(entries[at - 1], entries[at]) != 0) {
      firsts[++last] = row;
      counts[last] = 0;
    }
    firsts[last] = std::min(firsts[last], row);
    ++counts[last];
    inverse[row] = last;
  }
  count[0] = last + 1;
}

} // namespace

#define REMX_FOR_WORKING_TYPES(name, function)                                                     \
  REMX_ROUTINE(name##_f32, function<float>)                                                        \
  REMX_ROUTINE(name##_f64, function<double>)                                                       \
  REMX_ROUTINE(name##_i32, function<int32_t>)                                                      \
  REMX_ROUTINE(name##_i64, function<int64_t>)

REMX_FOR_WORKING_TYPES(cumsum, cumsum)
REMX_ROUTINE(tally, tally)
REMX_FOR_WORKING_TYPES(tally, tallyWeights)
REMX_FOR_WORKING_TYPES(search, search)
REMX_FOR_WORKING_TYPES(sort_rows, sortRows)
REMX_FOR_WORKING_TYPES(unique, unique)

} // namespace remx::routines
