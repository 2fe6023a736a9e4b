// The spellings of attribute values. Each function returns nothing for text of another kind.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace remx::mxnet {

using Ints = llvm::SmallVector<int64_t, 4>;

std::optional<bool> parseFlag(llvm::StringRef text);
/// Limited to 32 bits like MXNet's own fields, so that products of two cannot overflow.
std::optional<int64_t> parseInteger(llvm::StringRef text);
std::optional<double> parseReal(llvm::StringRef text);

/// The elements of `(1, 2)`, `[1,2]`, `(3,)`, `()` or a bare `3`.
llvm::SmallVector<llvm::StringRef> splitTuple(llvm::StringRef text);

template <typename T>
std::optional<llvm::SmallVector<T, 4>> parseTuple(llvm::StringRef text,
                                                  std::optional<T> (*parse)(llvm::StringRef)) {
  llvm::SmallVector<T, 4> values;
  for (llvm::StringRef element : splitTuple(text)) {
    std::optional<T> value = parse(element);
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

} // namespace remx::mxnet
