// The importer returns llvm::Expected. From here outwards, failures are remx::Error.
#pragma once

#include "runtime/format/Error.h"

#include "llvm/Support/Error.h"

namespace remx::jit {

template <typename T>
T valueOrThrow(llvm::Expected<T> result, remx_status status) {
  if (!result)
    throw Error(status, llvm::toString(result.takeError()));
  return std::move(*result);
}

} // namespace remx::jit
