// Builds the bytes of array files field by field.
#pragma once

#include "frontends/arrays/Params.h"

namespace remx::test {

/// The bytes of `values`, each stored as a `T`.
template <typename T>
std::string pack(std::initializer_list<T> values) {
  return {reinterpret_cast<const char *>(values.begin()), values.size() * sizeof(T)};
}

inline format::Blob asBlob(const std::string &bytes) {
  auto owner = std::make_shared<std::vector<char>>(bytes.begin(), bytes.end());
  return {std::as_bytes(std::span(*owner)), owner};
}

inline std::vector<arrays::NamedArray> parse(const std::string &bytes) {
  return arrays::readParams(asBlob(bytes), "net.params");
}

} // namespace remx::test
