// The freestanding C++ of compiler/routines, compiled from its bitcode as modules need it.
#pragma once

#include "compiler/cpu/Machine.h"

namespace remx::cpu {

/// The parameters of the routine `name`, if there is one.
std::optional<std::string> routineSignature(llvm::StringRef name, const Target &target);

/// Adds an object for each function of the library that `objects` call, directly or not. Whatever
/// is still undefined is left for the linker to refuse.
void addRoutines(llvm::SmallVectorImpl<ObjectFile> &objects, const Target &target);

} // namespace remx::cpu
