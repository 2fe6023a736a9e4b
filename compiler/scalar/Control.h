// Loops and branches on scalars that may be vectors. They are `scf` ops, so they belong in kernels
// and not in the body of a compute.
#pragma once

#include "compiler/scalar/Scalar.h"

namespace remx::scalar {

using State = llvm::SmallVector<Scalar, 4>;

/// Replaces the state by `step` of it in each lane, for as long as `continues` holds there.
State repeatWhile(const State &initial, llvm::function_ref<Scalar(const State &)> continues,
                  llvm::function_ref<State(const State &)> step);
/// Replaces the state by `step` of it and of each number in turn, which it is given as an f64.
State repeatFor(llvm::ArrayRef<double> numbers, const State &initial,
                llvm::function_ref<State(const State &, Scalar)> step);
/// `rare()` where `condition` holds and `usual` elsewhere. It is skipped if no lane needs it.
State selectRare(Scalar condition, llvm::function_ref<State()> rare, const State &usual);

} // namespace remx::scalar
