// Describes structured ops as the calls of `remx/library_calls.h`.
#pragma once

#include "dialects/exec/Ops.h"

namespace remx {

struct LibraryFrame {
  exec::Routine routine{};
  /// A null tensor stands for a null address.
  llvm::SmallVector<mlir::Value> tensors;
  nn::Shape words;
};

/// The call that computes `op` and its `epilogue`, which may be null; nothing if `op` is generated.
std::optional<LibraryFrame> libraryFrameOf(mlir::Operation *op, nn::ComputeOp epilogue);

} // namespace remx
