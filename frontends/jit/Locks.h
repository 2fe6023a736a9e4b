// The JIT's two locks. They belong to the process so that `fork` can take both first: a child then
// never inherits them, or any lock inside LLVM, from a thread that it does not have.
#pragma once

#include <mutex>

namespace remx::jit {

/// Held for all work in the importer, MLIR and LLVM.
[[nodiscard]] std::unique_lock<std::mutex> lockCompiler();

/// Held briefly, to look at or change a table of modules. May be taken after the compiler's.
[[nodiscard]] std::unique_lock<std::mutex> lockTables();

} // namespace remx::jit
