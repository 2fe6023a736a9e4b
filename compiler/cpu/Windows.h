// Loops shared by the convolutions that work along one row of the output at a time.
#pragma once

#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

/// Where a run of `pixels` that is due at `x` starts. If the row's `width` is known to allow it,
/// the last run steps back to end at the edge. Otherwise the caller stores the pixels past the edge
/// onto the edge, last first, so that the true value overwrites them.
Expr startOfRun(Kernel &kernel, const Expr &x, int64_t pixels, const Expr &width);

/// Runs `body` on each row of the window of output row `y` that is not padding, with that row's
/// number in the input and in the window.
Values
forEachWindowRow(Kernel &kernel, nn::ConvOp conv, const Expr &y, const Values &carried,
                 llvm::function_ref<Values(const Expr &, const Expr &, const Values &)> body);

} // namespace remx::cpu
