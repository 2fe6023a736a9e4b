// A matcher for calls that throw remx::Error.
#pragma once

#include "runtime/include/remx/error.hpp"

#include <gmock/gmock.h>

namespace remx::test {

/// Matches a callable that throws an Error with `status` and with `text` in its message.
inline auto failsWith(remx_status status, const std::string &text) {
  using namespace testing;
  return Throws<Error>(
      AllOf(Property(&Error::status, status), Property(&Error::what, HasSubstr(text))));
}

} // namespace remx::test
