// Transposition in registers.
#pragma once

#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

/// One vector for each lane of `rows`, holding that lane of every row. There are no more rows than
/// lanes, and the results have `transposedWidth` lanes.
Values transposeVectors(Emitter &emitter, Values rows);

inline int64_t transposedWidth(int64_t rows) {
  return std::max<int64_t>(int64_t(llvm::PowerOf2Ceil(rows)), 4);
}

} // namespace remx::cpu
