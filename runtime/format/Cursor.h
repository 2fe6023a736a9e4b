// Reads binary data from front to back without ever passing its end.
#pragma once

#include "runtime/format/Error.h"

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

namespace remx::format {

class Cursor {
public:
  explicit Cursor(std::span<const std::byte> bytes) : bytes(bytes) {}

  size_t remaining() const { return bytes.size() - position; }

  std::span<const std::byte> take(size_t size) {
    if (size > remaining())
      throwError(REMX_ERROR_FORMAT,
                 "it seems to be truncated: {} bytes are needed at offset {}, but it ends at {}",
                 size, position, bytes.size());
    position += size;
    return bytes.subspan(position - size, size);
  }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

private:
  std::span<const std::byte> bytes;
  size_t position = 0;
};

} // namespace remx::format
