// Recognises the files that users give by mistake, so that an error can say what it was given.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace remx::format {

inline std::string_view asText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// Completes "it seems to be ...": "an HTML page", "a Git LFS pointer", "empty", and so on, with
/// advice in parentheses where there is any.
std::string identify(std::span<const std::byte> bytes);

} // namespace remx::format
