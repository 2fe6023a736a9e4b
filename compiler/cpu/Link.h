// Links object files into the flat image that the runtime maps.
#pragma once

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <cstddef>
#include <vector>

namespace remx::cpu {

/// The section that goes first in the image.
constexpr llvm::StringLiteral entrySection = ".entry";

/// Fails if the objects need a symbol from outside, or a relocation at load time.
llvm::Expected<std::vector<std::byte>> link(llvm::ArrayRef<llvm::SmallString<0>> objects);

} // namespace remx::cpu
