// Gives compiled code a matrix in the form that it was compiled for, whichever form the caller has.
#pragma once

#include "runtime/core/Buffer.h"
#include "runtime/include/remx/runtime.h"

#include <vector>

namespace remx::runtime {

/// The three vectors that abi.h describes.
struct CsrParts {
  const void *values;
  const int64_t *columns, *rowStarts;
  /// The lengths of the first two, and of the last.
  const int64_t *lengths;
};

// `matrix` has passed `checkInputs`. These check its indices, and add what they make to `buffers`.

CsrParts toCsr(const remx_input &matrix, std::vector<Buffer> &buffers);
const void *toDense(const remx_input &matrix, std::vector<Buffer> &buffers);

} // namespace remx::runtime
