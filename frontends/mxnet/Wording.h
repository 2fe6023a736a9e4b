// The pieces from which the importer's error messages are made.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <fmt/format.h>

#include <string>

namespace remx::mxnet {

template <typename... Args>
llvm::Error makeError(fmt::format_string<Args...> message, Args &&...args) {
  return llvm::createStringError(fmt::format(message, std::forward<Args>(args)...));
}

/// "'a', 'b' and 'c'". A long list ends in "and 7 more".
std::string listNames(llvm::ArrayRef<std::string> names, const char *conjunction = "and");

/// The few `candidates` that `name` is most likely a misspelling of, best first.
std::vector<std::string> closestNames(llvm::StringRef name, llvm::ArrayRef<std::string> candidates);

} // namespace remx::mxnet
