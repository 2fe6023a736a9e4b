// The random operators whose draws depend on one another. Kernels make their random bits.
#include "compiler/routines/Routine.h"
#include "runtime/format/SplitMix.h"

#include <cmath>
#include <numeric>

namespace remx::routines {
namespace {

/// From 0 up to 1.
double fractionOf(uint64_t bits) { return double(bits >> 11) * 0x1p-53; }

/// The first position whose running total exceeds `level`, or else the last. It has no branch that
/// depends on the data, and stays in range even if the totals are not sorted.
int64_t locate(In<double, 1> totals, double level) {
  int64_t first = 0;
  for (int64_t count = totals.size(); count > 1; count -= count / 2)
    first += totals[first + count / 2 - 1] <= level ? count / 2 : 0;
  return first;
}

void runningTotals(Items rows, In<double, 2> weights, Out<double, 2> totals) {
  // Each block is summed apart, so that only one addition in four waits for the last. A weight of
  // zero still leaves the total exactly as it was.
  constexpr int64_t block = 4;
  for (int64_t row : rows) {
    const double *source = weights[row].data;
    double *target = totals[row].data;
    double before = 0;
    int64_t at = 0;
    for (int64_t count = weights.shape[1]; at + block <= count; at += block) {
      double within = source[at];
      target[at] = before + within;
      for (int64_t k = 1; k < block; ++k)
        target[at + k] = before + (within += source[at + k]);
      before += within;
    }
    for (; at < weights.shape[1]; ++at)
      target[at] = before += source[at];
  }
}

void categorical(Items draws, In<double, 2> totals, In<int64_t, 2> bits,
                 Out<int64_t, 2> positions) {
  for (int64_t draw : draws) {
    In<double, 1> row = totals[draw / bits.shape[1]];
    positions.data[draw] = locate(row, fractionOf(bits.data[draw]) * row.end()[-1]);
  }
}

void multinomial(Items draws, In<double, 2> totals, In<int64_t, 2> bits, In<int64_t, 1> trials,
                 Out<int64_t, 2> counts) {
  for (int64_t draw : draws) {
    int64_t row = draw / bits.shape[1];
    format::SplitMix stream{uint64_t(bits.data[draw])};
    std::ranges::fill(counts[draw], 0);
    for (int64_t trial = 0; trial < trials[row]; ++trial)
      ++counts[draw][locate(totals[row], fractionOf(stream.next()))];
  }
}

/// The positions of the earliest `times` of each row, in order. None of those is NaN.
void earliest(Items rows, In<double, 2> times, Out<int64_t, 2> order, int64_t count) {
  for (int64_t row : rows) {
    std::iota(order[row].begin(), order[row].end(), 0);
    std::partial_sort(order[row].begin(), order[row].begin() + count, order[row].end(),
                      [time = times[row]](int64_t a, int64_t b) { return time[a] < time[b]; });
  }
}

/// Fisher and Yates's shuffle. Each of `places` is at most its own position.
void permutation(Items, In<int64_t, 1> places, Out<int64_t, 1> order) {
  for (int64_t at = 0; at < order.size(); ++at) {
    order[at] = at;
    std::swap(order[at], order[places[at]]);
  }
}

/// Each row of `seen` is a hash table, whose size is a power of two beyond that of a row of
/// samples.
void uniqueZipfian(Items rows, In<int64_t, 1> bits, Out<int64_t, 2> samples, Out<int64_t, 1> tries,
                   Out<int64_t, 2> seen, int64_t limit) {
  double span = std::log(double(limit));
  int64_t mask = seen.shape[1] - 1;
  for (int64_t row : rows) {
    format::SplitMix stream{uint64_t(bits[row])};
    Out<int64_t, 1> table = seen[row];
    std::ranges::fill(table, -1);
    tries[row] = 0;
    for (int64_t found = 0; found < samples.shape[1]; ++tries[row]) {
      auto value = int64_t(std::exp(fractionOf(stream.next()) * span) - 0.5);
      auto slot = int64_t(uint64_t(value) * 0x9E3779B97F4A7C15 >> 32) & mask;
      while (table[slot] >= 0 && table[slot] != value)
        slot = (slot + 1) & mask;
      if (table[slot] < 0)
        samples[row][found++] = table[slot] = value;
    }
  }
}

} // namespace

REMX_ROUTINE(running_totals, runningTotals)
REMX_ROUTINE(categorical, categorical)
REMX_ROUTINE(multinomial, multinomial)
REMX_ROUTINE(earliest, earliest)
REMX_ROUTINE(permutation, permutation)
REMX_ROUTINE(unique_zipfian, uniqueZipfian)

} // namespace remx::routines
