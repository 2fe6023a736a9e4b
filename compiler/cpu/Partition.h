// Cuts a module in the LLVM dialect into parts that can be compiled on separate threads.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace remx::cpu {

struct Part {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  int64_t ops = 0;
  /// Whether it holds only a host program of thousands of ops.
  bool isLongHost = false;
};

/// Moves the functions' bodies out of `source`, into about `most` parts of like size.
std::vector<Part> partition(mlir::ModuleOp source, int64_t most);

} // namespace remx::cpu
