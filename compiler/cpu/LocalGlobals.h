// A module has no writable data, but libraries keep an allocator or a cache size in a global.
#pragma once

#include "llvm/IR/Module.h"

namespace remx::cpu {

/// Moves the writable globals onto the stack of `entry`, so that each call starts with fresh ones.
/// The other functions get their address as one more parameter. Nothing changes if a function is
/// ever called through a pointer.
void makeGlobalsLocal(llvm::Module &module, llvm::Function &entry);

} // namespace remx::cpu
