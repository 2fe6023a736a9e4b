// Access to the C API's self-sized descriptors, whose callers may have been built with a newer
// header.
#pragma once

#include "runtime/format/Error.h"

#include <cstddef>

namespace remx::runtime {

template <typename T>
T &required(T *pointer, const char *name) {
  if (!pointer)
    throwError(REMX_ERROR_ARGUMENT, "'{}' is null", name);
  return *pointer;
}

template <typename Descriptor>
Descriptor &checkedDescriptor(Descriptor *pointer, const char *name) {
  Descriptor &descriptor = required(pointer, name);
  if (descriptor.struct_size < sizeof(Descriptor))
    throwError(REMX_ERROR_ARGUMENT, "'{}' has a struct_size of {}, and needs at least {}", name,
               descriptor.struct_size, sizeof(Descriptor));
  return descriptor;
}

/// The caller's inputs, which are as far apart as the first one says.
class InputList {
public:
  InputList(const remx_input *first, size_t count)
      : first(reinterpret_cast<const std::byte *>(first)), count(count),
        stride(count > 0 ? checkedDescriptor(first, "inputs").struct_size : 0) {}

  size_t size() const { return count; }
  const remx_input &operator[](size_t index) const {
    return *reinterpret_cast<const remx_input *>(first + index * stride);
  }

private:
  const std::byte *first;
  size_t count, stride;
};

} // namespace remx::runtime
