// The matrices of Winograd's minimal filtering algorithm.
#pragma once

#include <cstdint>
#include <vector>

namespace remx {

using Matrix = std::vector<std::vector<double>>;

/// F(m, r) gives m outputs of an r-tap filter from m + r - 1 products, as
/// `output * ((filter * taps) . (input * samples))`.
struct WinogradTransform {
  static constexpr int64_t maxPoints = 8;

  WinogradTransform(int64_t outputs, int64_t taps);

  Matrix input, filter, output;
};

} // namespace remx
