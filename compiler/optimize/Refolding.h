// Rewrites for a convolution that has too few channels, on one side, to fill a vector. Each leaves
// `conv` in place as a different convolution, with the computes around it that keep its result.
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

} // namespace remx
