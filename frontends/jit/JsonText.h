// Strings for llvm::json, which requires UTF-8. Paths and the names in a model may be any bytes.
#pragma once

#include "llvm/Support/JSON.h"

namespace remx {

inline llvm::json::Value jsonText(llvm::StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

} // namespace remx
