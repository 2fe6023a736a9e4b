#include "compiler/Winograd.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace remx {
namespace {

/// The finite interpolation points; one more is at infinity. They come in pairs of opposite sign,
/// which halves the transforms' arithmetic, and lie near the minimum of `errorGrowth`.
std::vector<double> interpolationPoints(int64_t count) {
  if (count == 4)
    return {1.5, -1.5, 2.0 / 3, -2.0 / 3};
  if (count == 5)
    return {0, 1.5, -1.5, 2.0 / 3, -2.0 / 3};
  if (count == 6)
    return {5.0 / 16, -5.0 / 16, 7.0 / 8, -7.0 / 8, 13.0 / 8, -13.0 / 8};
  if (count == 8)
    return {0.25, -0.25, 11.0 / 16, -11.0 / 16, 9.0 / 8, -9.0 / 8, 17.0 / 8, -17.0 / 8};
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

double squaredNorm(const std::vector<double> &row) {
  return std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
}

struct Matrices {
  Matrix input, filter, output;
};

/// The Cook-Toom construction, transposed from polynomial multiplication into filtering.
Matrices cookToom(int64_t outputs, int64_t taps) {
  Matrices result{.output = Matrix(outputs)};
  if (taps == 1) {
    for (int64_t row = 0; row < outputs; ++row) {
      result.output[row].resize(outputs);
      result.output[row][row] = 1;
    }
    return {result.output, Matrix(outputs, {1.0}), result.output};
  }
  std::vector<double> points = interpolationPoints(outputs + taps - 2);
  for (size_t k = 0; k <= points.size(); ++k) {
    auto power = [&](int64_t exponent, int64_t count) {
      return k < points.size() ? std::pow(points[k], exponent) : double(exponent == count - 1);
    };
    double scale = 1;
    for (size_t other = 0; k < points.size() && other < points.size(); ++other)
      if (other != k)
        scale *= points[k] - points[other];

    result.input.push_back(vanishingPolynomial(points, k));
    result.filter.emplace_back();
    for (int64_t tap = 0; tap < taps; ++tap)
      result.filter.back().push_back(power(tap, taps) / scale);
    for (int64_t row = 0; row < outputs; ++row)
      result.output[row].push_back(power(row, outputs));
  }
  return result;
}

/// The most by which a grid of transforms multiplies values between -1 and 1, and between 0 and 1.
std::pair<double, double> gainsOf(const Matrix &vertical, const Matrix &horizontal) {
  double either = 0, oneSided = 0;
  for (const std::vector<double> &down : vertical)
    for (const std::vector<double> &across : horizontal) {
      double positive = 0, negative = 0;
      for (double a : down)
        for (double b : across)
          (a * b > 0 ? positive : negative) += std::abs(a * b);
      either = std::max(either, positive + negative);
      oneSided = std::max({oneSided, positive, negative});
    }
  return {either, oneSided};
}

} // namespace

WinogradTransform WinogradTransform::exact(int64_t outputs, int64_t taps) {
  if (taps == 1)
    return {outputs, taps, 1};
  // Each point is p / q. Sums wrap round, so dividing a multiple by 2 loses its top bit. No three
  // of these points are equal modulo 2, which keeps that to one bit for each axis.
  struct Point {
    int64_t p, q;
  };
  std::vector<Point> points{{0, 1}, {1, 1}, {-1, 1}, {2, 1}, {-1, 2}};
  points.resize(outputs + taps - 2);
  points.push_back({1, 0});

  WinogradTransform result;
  std::vector<int64_t> divisors;
  for (const Point &point : points) {
    std::vector<double> &vanishing = result.input.emplace_back(points.size());
    vanishing[0] = 1;
    int64_t &divisor = divisors.emplace_back(1);
    for (const Point &other : points) {
      if (&other == &point)
        continue;
      divisor *= other.q * point.p - other.p * point.q;
      for (size_t power = points.size(); power-- > 0;)
        vanishing[power] = (power ? double(other.q) * vanishing[power - 1] : 0) -
                           double(other.p) * vanishing[power];
    }
    result.multiple = std::lcm(result.multiple, divisor);
  }
  result.output.resize(outputs);
  for (auto [point, divisor] : llvm::zip(points, divisors)) {
    auto power = [&, point = point](int64_t exponent, int64_t count) {
      return std::pow(point.p, exponent) * std::pow(point.q, count - 1 - exponent);
    };
    result.filter.emplace_back();
    for (int64_t tap = 0; tap < taps; ++tap)
      result.filter.back().push_back(power(tap, taps) * double(result.multiple) / double(divisor));
    for (int64_t row = 0; row < outputs; ++row)
      result.output[row].push_back(power(row, outputs));
  }
  return result;
}

bool staysExact(const WinogradTransform &vertical, const WinogradTransform &horizontal,
                int64_t depth) {
  constexpr double largestSigned = 128, largestUnsigned = 255;
  auto [signedGain, unsignedGain] = gainsOf(vertical.input, horizontal.input);
  double largestFactor =
      std::max({signedGain * largestSigned, unsignedGain * largestUnsigned,
                gainsOf(vertical.filter, horizontal.filter).first * largestSigned});
  auto terms = double(depth * vertical.filter[0].size() * horizontal.filter[0].size());
  int lostBits = std::countr_zero(uint64_t(vertical.multiple * horizontal.multiple));
  return largestFactor <= INT16_MAX &&
         std::ldexp(terms * largestSigned * largestUnsigned, lostBits) <= INT32_MAX;
}

WinogradTransform transformFor(nn::ConvOp conv, size_t axis, int64_t outputs) {
  int64_t taps = conv.getWindow()[axis];
  return conv.isInteger() ? WinogradTransform::exact(outputs, taps)
                          : WinogradTransform(outputs, taps, conv.getStrides()[axis]);
}

WinogradTransform::WinogradTransform(int64_t outputs, int64_t taps, int64_t stride)
    : output(outputs) {
  for (int64_t phase = 0; phase < stride; ++phase) {
    auto appendSpread = [&](Matrix &target, const Matrix &rows, int64_t length) {
      for (const std::vector<double> &row : rows) {
        target.emplace_back(length);
        for (size_t k = 0; k < row.size(); ++k)
          target.back()[phase + k * stride] = row[k];
      }
    };
    Matrices part = cookToom(outputs, (taps - phase + stride - 1) / stride);
    appendSpread(input, part.input, (outputs - 1) * stride + taps);
    appendSpread(filter, part.filter, taps);
    for (int64_t row = 0; row < outputs; ++row)
      output[row].insert(output[row].end(), part.output[row].begin(), part.output[row].end());
  }
}

std::vector<double> WinogradTransform::inputGains() const {
  std::vector<double> gains;
  std::ranges::transform(input, std::back_inserter(gains), squaredNorm);
  return gains;
}

double WinogradTransform::errorGrowth() const {
  double worst = 0;
  for (const std::vector<double> &row : output) {
    double variance = 0;
    for (size_t point = 0; point < row.size(); ++point)
      variance += row[point] * row[point] * squaredNorm(input[point]) * squaredNorm(filter[point]);
    worst = std::max(worst, variance);
  }
  return std::sqrt(worst / double(filter[0].size()));
}

nn::Expr patchesAlong(const nn::Expr &extent, int64_t size, int64_t dilation) {
  if (dilation == 1)
    return nn::ceilDiv(extent, size);
  int64_t span = size * dilation;
  return nn::floorDiv(extent, span) * dilation + nn::min(nn::mod(extent, span), dilation);
}

} // namespace remx
