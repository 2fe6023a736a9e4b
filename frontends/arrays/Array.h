// An array in memory. Everything in this folder reports failure by throwing remx::Error.
#pragma once

#include "runtime/format/Contents.h"
#include "runtime/format/DType.h"
#include "runtime/format/Error.h"

#include <string>
#include <vector>

namespace remx::arrays {

using format::DType;

struct CsrIndices;

/// Row-major, immutable, and aligned for its element type. Copies share the data, which may be part
/// of a mapped file.
struct Array {
  DType type = DType::F32;
  std::vector<int64_t> shape;
  format::Blob data;
  /// Null unless it is a sparse matrix, whose `data` holds only the stored values. No function
  /// makes or takes one unless it says so.
  std::shared_ptr<const CsrIndices> csr;

  int64_t elementCount() const { return data.bytes.size() / format::dtypeSize(type); }

  /// The elements, as the `T` that `type` stands for.
  template <typename T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T *>(data.bytes.data()), data.bytes.size() / sizeof(T)};
  }
};

/// As in `remx_input`. The lengths and types are right, but the indices have not been checked.
struct CsrIndices {
  Array rowStarts, columns;
};

/// What a reader does with the CSR matrices in a file.
enum class CsrPolicy : uint8_t { Densify, Keep };

struct NamedArray {
  std::string name;
  Array array;
};

/// A new array, and the one writable view of it through which its maker fills it.
struct FreshArray {
  Array array;
  std::span<std::byte> storage;
};

/// The size of a dense array. Throws if an extent is negative or the size overflows.
size_t checkedByteSize(DType type, std::span<const int64_t> shape);

/// Allocates an array of zeros.
FreshArray allocateArray(DType type, std::vector<int64_t> shape);

/// An array over `data`, which must have the right size. It is copied only if it is misaligned.
Array adoptArray(DType type, std::vector<int64_t> shape, format::Blob data);

/// Describes a dense or sparse `array`, which must outlive the run, to the runtime.
remx_input asInput(const Array &array);

} // namespace remx::arrays
