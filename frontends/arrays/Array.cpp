#include "frontends/arrays/Array.h"

#include "runtime/include/remx/runtime.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

namespace remx::arrays {

size_t checkedByteSize(DType type, std::span<const int64_t> shape) {
  std::optional<size_t> size = format::byteSize(type, shape);
  if (!size)
    throwError(REMX_ERROR_FORMAT, "no array can have the shape ({})", fmt::join(shape, ","));
  return *size;
}

FreshArray allocateArray(DType type, std::vector<int64_t> shape) {
  size_t size = checkedByteSize(type, shape);
  // calloc leaves fresh pages untouched, so the empty rows of a sparse array cost nothing.
  std::shared_ptr<void> owner(std::calloc(std::max<size_t>(size, 1), 1), std::free);
  if (!owner)
    throwError(REMX_ERROR_MEMORY, "out of memory: cannot allocate a {} array of shape ({})",
               format::dtypeName(type), fmt::join(shape, ","));
  std::span storage(static_cast<std::byte *>(owner.get()), size);
  return {{type, std::move(shape), {storage, std::move(owner)}}, storage};
}

Array adoptArray(DType type, std::vector<int64_t> shape, format::Blob data) {
  if (data.bytes.size() != checkedByteSize(type, shape))
    throwError(REMX_ERROR_FORMAT, "{} bytes do not make a {} array of shape ({})",
               data.bytes.size(), format::dtypeName(type), fmt::join(shape, ","));
  if (reinterpret_cast<uintptr_t>(data.bytes.data()) % format::dtypeSize(type) == 0)
    return {type, std::move(shape), std::move(data)};
  FreshArray copy = allocateArray(type, std::move(shape));
  std::ranges::copy(data.bytes, copy.storage.data());
  return std::move(copy.array);
}

remx_input asInput(const Array &array) {
  remx_input input =
      makeInput(static_cast<remx_dtype>(array.type), array.shape, array.data.bytes.data());
  if (array.csr) {
    input.row_starts = array.csr->rowStarts.data.bytes.data();
    input.columns = array.csr->columns.data.bytes.data();
    input.stored_count = array.elementCount();
    input.index_dtype = static_cast<remx_dtype>(array.csr->columns.type);
  }
  return input;
}

} // namespace remx::arrays
