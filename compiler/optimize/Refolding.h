// Rewrites that trade a convolution's pixels or taps for channels. Each leaves `conv` in place as a
// different convolution, with the computes around it that keep its result.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// Makes the padding part of the input.
void padInput(nn::ConvOp conv);

/// Moves each block of stride-by-stride pixels into the channels, and the padding with it. What is
/// left has stride 1 and a smaller window.
void spaceToDepth(nn::ConvOp conv);

/// Makes each tap of the window a filter of a 1x1 convolution, and adds up the shifted results
/// afterwards. The stride and the dilation must be 1.
void tapsAsFilters(nn::ConvOp conv);

/// The factor by which `tensor` repeats each pixel of another, down and across; or else 1.
int64_t upsamplingOf(mlir::Value tensor);
/// Convolves the image from before its upsampling, with a set of filters for each position within
/// a repeated pixel. Taps that meet the same pixel become one. The stride and dilation must be 1.
void upsampleLast(nn::ConvOp conv);
/// What is then left of a window's `taps`.
inline int64_t subpixelWindow(int64_t taps, int64_t factor) {
  return (taps - 2 + factor) / factor + 1;
}

} // namespace remx
