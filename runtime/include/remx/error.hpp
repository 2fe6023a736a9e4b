// The one exception type of remx's C++ code, and its translation to and from the C API's statuses.
#pragma once

#include "runtime.h"

#include <new>
#include <stdexcept>
#include <string>

namespace remx {

class Error : public std::runtime_error {
public:
  Error(remx_status status, const std::string &message) : runtime_error(message), code(status) {}

  remx_status status() const noexcept { return code; }

private:
  remx_status code;
};

/// Throws the calling thread's last error unless `status` is REMX_OK.
inline void throwIfFailed(remx_status status) {
  if (status != REMX_OK)
    throw Error(status, remx_last_error());
}

/// Calls `body` at a C boundary, turning what it throws into a status and the last error.
template <typename Body>
remx_status catchAsStatus(Body &&body) noexcept {
  try {
    body();
    return REMX_OK;
  } catch (const Error &error) {
    remx_set_last_error(error.what());
    return error.status();
  } catch (const std::bad_alloc &) {
    remx_set_last_error("out of memory");
    return REMX_ERROR_MEMORY;
  } catch (const std::exception &error) {
    remx_set_last_error(error.what());
    return REMX_ERROR_INTERNAL;
  }
}

} // namespace remx
