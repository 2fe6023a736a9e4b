// SciPy's sparse matrices, which have the same parts in Python and in the files of `save_npz`.
#pragma once

#include "frontends/arrays/Array.h"

#include <functional>

namespace remx::arrays {

/// Whether `readSciPy` takes the format: "csr", "csc" or "coo".
bool isReadableSciPyFormat(std::string_view format);

/// A CSR array. `part` gives the vector that SciPy calls "data", "indices", "indptr", "row" or
/// "col". Those of a "csr" matrix are shared, and left for the runtime to check.
Array readSciPy(std::string_view format, std::vector<int64_t> shape,
                const std::function<Array(const char *)> &part);

} // namespace remx::arrays
