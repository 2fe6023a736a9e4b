// Recognises the epilogues that a library routine can apply by itself.
#pragma once

#include "dialects/nn/Ops.h"
#include "remx/library_calls.h"

namespace remx {

struct PostOp {
  library::PostOp step{};
  /// The read of the slopes or the addend, for the kinds that have one.
  nn::ReadOp operand;
};

/// The post-ops that turn `product` into the result of `epilogue`, if there are such.
std::optional<llvm::SmallVector<PostOp>> matchPostOps(nn::ComputeOp epilogue, mlir::Value product);

} // namespace remx
