#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// Puts a body in canonical form: indices simplified and numbered in order, decided conditions
/// removed, and nothing computed twice or left unused.
void simplifyBody(nn::ComputeOp compute);

/// Erases the unused ops of `block`, and those that only they use.
void eraseDeadOps(mlir::Block &block);

} // namespace remx
