// The JSON behind `remx inspect`. docs/cli.md lists its fields.
#pragma once

#include "frontends/jit/Locate.h"

namespace remx::jit {

/// Needs the compiler's lock.
std::string inspect(Located files, const Options &options);

} // namespace remx::jit
