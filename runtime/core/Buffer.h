// Memory for outputs and for values whose size depends on the data.
#pragma once

#include "runtime/format/Pages.h"

#include <cstddef>
#include <memory>

namespace remx::runtime {

/// Uninitialised bytes, aligned to `abi::alignment` and followed by readable slack. Large buffers
/// are recycled through a bounded cache, because faulting in fresh pages can take longer than the
/// kernel that fills them.
class Buffer {
public:
  explicit Buffer(size_t size);
  Buffer(Buffer &&) noexcept = default;
  ~Buffer();

  std::byte *data() const { return start; }

private:
  std::unique_ptr<std::byte[]> small;
  format::Pages large;
  std::byte *start;
};

} // namespace remx::runtime
