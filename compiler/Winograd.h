// The matrices of Winograd's minimal filtering algorithm.
#pragma once

#include "dialects/nn/Ops.h"

#include <cstdint>
#include <vector>

namespace remx {

using Matrix = std::vector<std::vector<double>>;

/// F(m, r) gives m outputs of an r-tap filter from m + r - 1 products, as
/// `output * ((filter * taps) . (input * samples))`. A filter with a stride is the sum of one such
/// for each phase of its taps, so it too takes as many products as it reads samples.
struct WinogradTransform {
  static constexpr int64_t maxPoints = 9, maxExactPoints = 6;

  /// `stride` is at most `taps`.
  WinogradTransform(int64_t outputs, int64_t taps, int64_t stride);

  /// With matrices of integers, for a stride of 1 and at most `maxExactPoints`.
  static WinogradTransform exact(int64_t outputs, int64_t taps);

  /// Its rounding error on random data, as a multiple of that of the plain sum. The growth on the
  /// two axes of a window multiplies.
  double errorGrowth() const;

  /// For each point, the mean square of its transformed sample when that of the samples is 1.
  std::vector<double> inputGains() const;

  Matrix input, filter, output;
  /// The outputs come out multiplied by this.
  int64_t multiple = 1;

private:
  WinogradTransform() = default;
};

/// Whether, whatever bytes the input and the weights of `depth` channels hold, their exact
/// transforms fit in 16 bits, and each sum can be recovered from its multiple modulo 2^32.
bool staysExact(const WinogradTransform &vertical, const WinogradTransform &horizontal,
                int64_t depth);

/// The transform of one axis of `conv` for patches of `outputs`.
WinogradTransform transformFor(nn::ConvOp conv, size_t axis, int64_t outputs);

/// The patches of `size` that cover `extent` outputs. With a dilation, that many are interleaved.
nn::Expr patchesAlong(const nn::Expr &extent, int64_t size, int64_t dilation);

} // namespace remx
