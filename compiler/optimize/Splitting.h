// Turns one product into a sum of smaller ones, which replace it.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// Each part takes a slice of the axis that is summed over. A convolution must have one group.
void splitDepth(nn::ConvOp conv, int64_t parts);
void splitDepth(nn::MatmulOp matmul, int64_t parts);

/// The lengths, as equal as can be, of the fewest pieces of `taps` that are no longer than `limit`.
llvm::SmallVector<int64_t> windowPieces(int64_t taps, int64_t limit);
/// Each part takes a piece of the window. Returns the parts.
llvm::SmallVector<nn::ConvOp> splitWindow(nn::ConvOp conv, int64_t limit);

} // namespace remx
