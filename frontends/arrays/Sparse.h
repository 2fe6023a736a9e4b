// MXNet's two sparse layouts. Indices may have any integer type, and making an array dense checks
// them all.
#pragma once

#include "frontends/arrays/Array.h"

namespace remx::arrays {

/// Throws that a sparse array has `problem` unless `condition` holds.
void requireSparse(bool condition, const char *problem);
void requireIndices(const Array &indices);

/// `values` holds the rows that `rows` lists.
Array densifyRowSparse(std::vector<int64_t> shape, const Array &values, const Array &rows);

/// Row r has the entries from `rowStarts[r]` up to `rowStarts[r + 1]` of `values` and `columns`.
Array makeCsr(std::vector<int64_t> shape, const Array &values, const Array &rowStarts,
              const Array &columns, CsrPolicy policy = CsrPolicy::Keep);

} // namespace remx::arrays
