// Where the window of a convolution lies.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// The input's row (axis 0) or column (axis 1) that an output `position` meets at `tap`. It is
/// outside the input where that is padding.
inline nn::Expr sourceOf(nn::ConvOp conv, size_t axis, const nn::Expr &position,
                         const nn::Expr &tap) {
  return position * conv.getStrides()[axis] + tap * conv.getDilations()[axis] -
         conv.getPads()[axis];
}

} // namespace remx
