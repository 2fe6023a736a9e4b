// The operators that remx leaves out, and why.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace remx::mxnet {

struct Refusal {
  /// The names and their aliases, between spaces.
  const char *names;
  /// Completes "the operator is not supported: ".
  const char *reason;
};

llvm::ArrayRef<Refusal> refusals();

/// What to tell a user whose graph has an operator that `findOperator` does not find.
std::string whyUnsupported(llvm::StringRef name);

} // namespace remx::mxnet
