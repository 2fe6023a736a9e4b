// How a program says that some of its inputs are in CSR form.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace remx::nn {

/// On the module: the positions of those inputs. They give only a name, a type and a shape, and are
/// never read. The last arguments are the vectors of each, as `abi::Input` describes them.
constexpr llvm::StringLiteral sparseInputsAttrName = "nn.sparse_inputs";
constexpr size_t vectorsPerSparseInput = 3;

} // namespace remx::nn
