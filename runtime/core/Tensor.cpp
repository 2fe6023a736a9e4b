#include "runtime/core/Tensor.h"

#include "runtime/format/DType.h"
#include "runtime/format/Error.h"
#include "runtime/format/Layout.h"

#include <fmt/ranges.h>

#include <algorithm>

using namespace remx;

remx_tensor *remx_tensor::create(format::DType type, std::span<const int64_t> shape,
                                 remx_device device) {
  std::optional<size_t> size = format::byteSize(type, shape);
  if (!size)
    throwError(REMX_ERROR_MEMORY, "cannot allocate an output of shape ({})", fmt::join(shape, ","));
  size_t dataOffset = format::alignUp(sizeof(remx_tensor) + shape.size_bytes(), abi::alignment);
  runtime::Buffer storage(dataOffset + (device == REMX_CPU ? *size : 0));
  std::byte *start = storage.data();
  auto *extents = reinterpret_cast<int64_t *>(start + sizeof(remx_tensor));
  std::ranges::copy(shape, extents);
  return new (start) remx_tensor{std::move(storage),          type, {extents, shape.size()},
                                 {start + dataOffset, *size}, {},   device};
}

void remx_tensor::destroy(remx_tensor *tensor) noexcept {
  if (!tensor)
    return;
  runtime::Buffer storage = std::move(tensor->storage);
  tensor->~remx_tensor();
}
