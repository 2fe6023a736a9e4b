// Scans, counts and searches.
#include "compiler/routines/Routine.h"

#include <cmath>
#include <utility>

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

/// A block of values at a time, so that their steps overlap and none needs a branch.
template <typename T>
void search(Items items, In<T, 1> sorted, In<T, 1> values, Out<int64_t, 1> places) {
  constexpr int64_t block = 64;
  int64_t last = sorted.size() - 1;
  if (last < 0)
    return void(std::fill_n(&places[items.front()], items.size(), 0));
  auto origin = double(sorted[0]);
  double density = double(last) / (double(sorted[last]) - origin);
  for (int64_t first = items.front(); first <= items.back(); first += block) {
    int64_t count = std::min(block, items.back() + 1 - first);
    const T *x = &values[first];
    std::array<int64_t, block> low;
    // Evenly spaced elements are common, and need no bisection.
    int missed = 0;
    for (int64_t at = 0; at < count; ++at) {
      double guess = (double(x[at]) - origin) * density;
      int64_t place = low[at] = int64_t(std::min(guess > 0 ? guess : 0, double(last)));
      T below = sorted[place];
      T above = sorted[std::min(place + 1, last)];
      missed |= int(place > 0 && x[at] < below) | int(place < last && x[at] >= above);
    }
    if (missed) {
      low.fill(0);
      for (int64_t left = last + 1; left > 1; left -= left / 2)
        for (int64_t at = 0; at < count; ++at)
          low[at] += -int64_t(sorted[low[at] + left / 2] <= x[at]) & (left / 2);
    }
    for (int64_t at = 0; at < count; ++at)
      places[first + at] = low[at] + (sorted[low[at]] <= x[at] ? 1 : 0);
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

/// `previous` is the time of each mark's latest event.
template <typename T>
void hawkes(Items sequences, In<T, 2> background, In<T, 1> branching, In<T, 1> decay,
            In<T, 2> initial, In<T, 2> lags, In<int64_t, 2> marks, In<T, 1> lengths, In<T, 1> ends,
            Out<T, 1> likelihoods, Out<T, 2> states, Out<T, 2> previous) {
  int64_t kinds = decay.size();
  for (int64_t row : sequences) {
    Out<T, 1> state = states[row];
    std::ranges::copy(initial[row], state.data);
    std::ranges::fill(previous[row], 0);
    // Lets a mark's state fade until `time`, and gives the integral of its intensity meanwhile.
    auto advance = [&](int64_t mark, T time) {
      T gap = time - std::exchange(previous[row][mark], time);
      T before = state[mark];
      state[mark] *= std::exp(-decay[mark] * gap);
      return background[row][mark] * gap + branching[mark] * (before - state[mark]);
    };
    T likelihood = 0;
    T time = 0;
    for (int64_t event = 0; event < lags.shape[1] && T(event) < lengths[row]; ++event) {
      int64_t mark = std::clamp<int64_t>(marks[row][event], 0, kinds - 1);
      T integral = advance(mark, time += lags[row][event]);
      likelihood +=
          std::log(background[row][mark] + branching[mark] * decay[mark] * state[mark]) - integral;
      state[mark] += 1;
    }
    for (int64_t mark = 0; mark < kinds; ++mark)
      likelihood -= advance(mark, ends[row]);
    likelihoods[row] = likelihood;
  }
}

} // namespace

REMX_NUMBER_ROUTINES(cumsum, cumsum)
REMX_ROUTINE(tally, tally)
REMX_NUMBER_ROUTINES(tally, tallyWeights)
REMX_NUMBER_ROUTINES(search, search)
REMX_NUMBER_ROUTINES(sort_rows, sortRows)
REMX_NUMBER_ROUTINES(unique, unique)
REMX_FLOAT_ROUTINES(hawkes, hawkes)

} // namespace remx::routines
