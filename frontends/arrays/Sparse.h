// MXNet's two sparse layouts, made dense. Indices may have any integer type and are all checked.
#pragma once

#include "frontends/arrays/Array.h"

namespace remx::arrays {

/// `values` holds the rows that `rows` lists.
Array densifyRowSparse(std::vector<int64_t> shape, const Array &values, const Array &rows);

/// Row r has the entries from `rowStarts[r]` up to `rowStarts[r + 1]` of `values` and `columns`.
Array densifyCsr(std::vector<int64_t> shape, const Array &values, const Array &rowStarts,
                 const Array &columns);

} // namespace remx::arrays
