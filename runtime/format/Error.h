// Throwing remx::Error with a formatted message.
#pragma once

#include "runtime/include/remx/error.hpp"

#include <fmt/format.h>

#include <utility>

namespace remx {

template <typename... Args>
[[noreturn]] void throwError(remx_status status, fmt::format_string<Args...> message,
                             Args &&...args) {
  throw Error(status, fmt::format(message, std::forward<Args>(args)...));
}

/// Calls `body`, and starts the message of any Error that it throws with the name of its source.
template <typename Body>
auto withErrorSource(std::string_view source, Body &&body) {
  try {
    return body();
  } catch (const Error &error) {
    throwError(error.status(), "{}: {}", source, error.what());
  }
}

} // namespace remx
