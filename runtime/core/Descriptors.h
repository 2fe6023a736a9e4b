// Access to the C API's self-sized descriptors, whose callers may have been built with another
// header.
#pragma once

#include "runtime/format/Error.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace remx::runtime {

template <typename T>
T &required(T *pointer, const char *name) {
  if (!pointer)
    throwError(REMX_ERROR_ARGUMENT, "'{}' is null", name);
  return *pointer;
}

/// `firstSize` is the size that the descriptor had before it first grew.
template <typename Descriptor>
Descriptor &checkedDescriptor(Descriptor *pointer, const char *name,
                              size_t firstSize = sizeof(Descriptor)) {
  Descriptor &descriptor = required(pointer, name);
  if (descriptor.struct_size < firstSize)
    throwError(REMX_ERROR_ARGUMENT, "'{}' has a struct_size of {}, and needs at least {}", name,
               descriptor.struct_size, firstSize);
  return descriptor;
}

/// The first `size` bytes of a descriptor, with zeros for the fields that an older header lacks.
template <typename Descriptor>
Descriptor widenDescriptor(const Descriptor *pointer, size_t size) {
  if (size >= sizeof(Descriptor))
    return *pointer;
  Descriptor whole{};
  std::memcpy(&whole, pointer, size);
  return whole;
}

/// `options` may be null.
inline remx_run_options runOptionsOf(const remx_run_options *options) {
  if (!options)
    return {sizeof(remx_run_options)};
  checkedDescriptor(options, "options", offsetof(remx_run_options, device));
  return widenDescriptor(options, options->struct_size);
}

/// The caller's inputs, which are as far apart as the first one says.
class InputList {
public:
  InputList(const remx_input *first, size_t count)
      : first(reinterpret_cast<const std::byte *>(first)), count(count),
        stride(count > 0 ? checkedDescriptor(first, "inputs", firstSize).struct_size : 0) {}

  size_t size() const { return count; }
  remx_input operator[](size_t index) const {
    return widenDescriptor(reinterpret_cast<const remx_input *>(first + index * stride), stride);
  }

private:
  static constexpr size_t firstSize = offsetof(remx_input, row_starts);

  const std::byte *first;
  size_t count, stride;
};

} // namespace remx::runtime
