// Eigen is built for AVX, so that it works in 256-bit vectors. Nearly all of that is plain IR,
// which any x86-64 processor can run.
#pragma once

#include "llvm/IR/Module.h"

namespace remx::cpu {

/// Replaces the few intrinsics that remain by operations that need no particular processor.
void makeIntrinsicsPortable(llvm::Module &module);

} // namespace remx::cpu
