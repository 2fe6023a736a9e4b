// Prepares weights for the paired product; compiler/optimize/Pairing.h has the layouts. As
// computes, these would be compiled again for the shape of each layer, and take half of a model's
// compile.
#include "compiler/routines/Routine.h"

#include <cmath>

namespace remx::routines {
namespace {

/// Eight vectors of AVX-512.
constexpr int64_t maxPanelWidth = 128;

/// Rounds a magnitude down to a power of two that has a reciprocal. Zero becomes the smallest such.
float powerOfTwo(int32_t bits) {
  return std::bit_cast<float>(std::clamp(bits & 0x7f800000, 0x00800000, 0x7e800000));
}

/// 1 or -1, by a hash. Activations are mostly positive, and without this their products would pile
/// up into a large sum that then cancels.
float scatteredSign(int64_t position) {
  uint32_t hash = uint32_t(position + 1) * 0x2c1b3c6dU;
  return (hash ^ hash >> 12) * 0x297a2d39U >> 31 ? -1 : 1;
}

/// Moving each channel's largest weight over to the other operand makes the size of an activation
/// say how much it matters.
void findDepthScales(Items depths, In<float, 4> packed, Out<float, 1> scales) {
  for (int64_t k : depths)
    scales[k] = 0;
  for (int64_t panel = 0; panel < packed.shape[0]; ++panel)
    for (int64_t plane = 0; plane < packed.shape[1]; ++plane)
      for (int64_t k : depths) {
        auto largest = std::bit_cast<int32_t>(scales[k]);
        for (float weight : packed[panel][plane][k])
          largest = std::max(largest, std::bit_cast<int32_t>(weight) & 0x7fffffff);
        scales[k] = std::bit_cast<float>(largest);
      }
  for (int64_t k : depths)
    scales[k] = scatteredSign(k) * powerOfTwo(std::bit_cast<int32_t>(scales[k]));
}

void pairPanel(In<float, 2> panel, In<float, 1> depthScales, double rowPower, int64_t steps,
               Out<float, 2> paired) {
  auto [depth, width] = panel.shape;
  int64_t rows = paired.shape[0] - 2;
  std::array<float, maxPanelWidth> factors{};
  for (int64_t k = 0; k < depth; ++k) {
    float level = 1 / depthScales[k];
    for (int64_t column = 0; column < width; ++column)
      factors[column] += panel[k][column] * level * (panel[k][column] * level);
  }
  // Each column is scaled to match the rows. Rounding its scale down doubles its power on average.
  auto match = float(2 / (rowPower * double(depth)));
  for (int64_t column = 0; column < width; ++column) {
    float scale = powerOfTwo(std::bit_cast<int32_t>(std::sqrt(factors[column] * match)));
    paired[rows + 1][column] = scale;
    factors[column] = 1 / scale;
  }

  for (int64_t row = 0; row < rows; ++row) {
    int64_t k = row < 3 * steps ? row % 3 * steps + row / 3 : row;
    float level = k < depth ? 1 / depthScales[k] : 0;
    In<float, 1> source = panel[std::min(k, depth - 1)];
    for (int64_t column = 0; column < width; ++column)
      paired[1 + row][column] = source[column] * level * factors[column];
  }

  std::array<double, maxPanelWidth> corrections{};
  for (int64_t step = 0; step < steps; ++step)
    for (int64_t column = 0; column < width; ++column)
      corrections[column] -= double(paired[1 + 3 * step][column]) * paired[2 + 3 * step][column];
  for (int64_t column = 0; column < width; ++column)
    paired[0][column] = float(corrections[column]);
}

void pairWeights(Items items, In<float, 4> packed, In<float, 1> depthScales,
                 In<double, 2> rowPowers, Out<float, 4> paired, int64_t steps) {
  for (int64_t item : items) {
    int64_t panel = item / packed.shape[1];
    int64_t plane = item % packed.shape[1];
    pairPanel(packed[panel][plane], depthScales, rowPowers[0][plane], steps, paired[panel][plane]);
  }
}

} // namespace

REMX_ROUTINE(find_depth_scales, findDepthScales)
REMX_ROUTINE(pair_weights, pairWeights)

} // namespace remx::routines
