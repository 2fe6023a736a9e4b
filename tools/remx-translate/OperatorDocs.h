// Lists what the importer's tables hold.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace remx {

/// Every supported name and alias, sorted. A name that two rows claim appears twice.
std::vector<llvm::StringRef> operatorNames();

/// Replaces all that follows the marker line in the Markdown file at `path`.
llvm::Error documentOperators(llvm::StringRef path);

} // namespace remx
