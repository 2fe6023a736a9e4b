// Hashes for cache keys.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace remx::jit {

/// XXH3-128, as 32 hexadecimal digits.
std::string digest(llvm::StringRef bytes);

/// A digest of this library's ELF build id, which changes whenever the compiler does.
std::string compilerDigest();

} // namespace remx::jit
