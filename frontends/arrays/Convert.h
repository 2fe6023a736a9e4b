// Conversion between element types and layouts, with the results of `mx.nd.array(x, dtype=...)`:
// floats round to nearest even, floats become integers by truncation, integers wrap, and anything
// but zero is true.
#pragma once

#include "frontends/arrays/Array.h"

namespace remx::arrays {

/// An array in any layout, borrowed. It need not be aligned.
struct StridedView {
  DType type = DType::F32;
  const void *data = nullptr;
  std::span<const int64_t> shape;
  /// In bytes; they may be zero or negative. Empty means dense and row-major.
  std::span<const int64_t> strides;
};

/// Whether `view` is dense, row-major and aligned, so that a module can read it in place.
bool isDense(const StridedView &view);

/// Writes the elements of `source` to `destination` in row-major order, as `type`.
void convert(const StridedView &source, DType type, void *destination);

/// Copies `source` into a new array of `type`.
Array convert(const StridedView &source, DType type);

/// Shares the data of `source` if it already has `type`. It may be sparse.
Array convert(const Array &source, DType type);

} // namespace remx::arrays
