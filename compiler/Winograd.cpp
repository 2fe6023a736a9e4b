#include "compiler/Winograd.h"

#include <cmath>

namespace remx {
namespace {

/// The finite interpolation points; one more is at infinity. They come in pairs of opposite sign,
/// which halves the transforms' arithmetic, and of reciprocal size, which keeps rounding errors low.
std::vector<double> interpolationPoints(int64_t count) {
  if (count == 4)
    return {1.5, -1.5, 2.0 / 3, -2.0 / 3};
  if (count == 5)
    return {0, 1.5, -1.5, 2.0 / 3, -2.0 / 3};
  std::vector<double> points{1, -1, 2, -2, 0.5, -0.5};
  points.resize(count / 2 * 2);
  if (count % 2 == 1)
    points.insert(points.begin(), 0);
  return points;
}

/// The coefficients, lowest first, of the product of (x - p) over every point but number `skipped`.
std::vector<double> vanishingPolynomial(const std::vector<double> &points, size_t skipped) {
  std::vector<double> coefficients(points.size() + 1);
  coefficients[0] = 1;
  for (size_t k = 0; k < points.size(); ++k)
    for (size_t power = points.size() + 1; k != skipped && power-- > 0;)
      coefficients[power] = (power ? coefficients[power - 1] : 0) - points[k] * coefficients[power];
  // Terms that cancel exactly must be zero, so that no code is generated for them.
  for (double &coefficient : coefficients)
    if (std::abs(coefficient) < 1e-12)
      coefficient = 0;
  return coefficients;
}

} // namespace

// The Cook-Toom construction, transposed from polynomial multiplication into filtering.
WinogradTransform::WinogradTransform(int64_t outputs, int64_t taps) : output(outputs) {
  std::vector<double> points = interpolationPoints(outputs + taps - 2);
  for (size_t k = 0; k <= points.size(); ++k) {
    auto power = [&](int64_t exponent, int64_t count) {
      return k < points.size() ? std::pow(points[k], exponent) : double(exponent == count - 1);
    };
    double scale = 1;
    for (size_t other = 0; k < points.size() && other < points.size(); ++other)
      if (other != k)
        scale *= points[k] - points[other];

    input.push_back(vanishingPolynomial(points, k));
    filter.emplace_back();
    for (int64_t tap = 0; tap < taps; ++tap)
      filter.back().push_back(power(tap, taps) / scale);
    for (int64_t row = 0; row < outputs; ++row)
      output[row].push_back(power(row, outputs));
  }
}

} // namespace remx
