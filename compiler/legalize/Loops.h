// Builds `nn.loop` and `nn.branch` from C++ that reads like their bodies.
//
// A body becomes a function at the end of the module. It may read any tensor before the builder:
// those that depend only on weights are computed again inside it, where they can be folded and
// packed, and the others become captures.
#pragma once

#include "compiler/legalize/Lowerings.h"

namespace remx::legalize {

using BodyFn = llvm::function_ref<Values(Builder &, mlir::ValueRange arguments)>;

/// `nn.loop` says what the body and the condition take and return, and what the results are.
Values loop(Builder &b, const Expr &rounds, mlir::ValueRange sequences, mlir::ValueRange states,
            BodyFn body, BodyFn condition = nullptr);
Values branch(Builder &b, mlir::Value flag, BodyFn whenTrue, BodyFn whenFalse);

} // namespace remx::legalize
