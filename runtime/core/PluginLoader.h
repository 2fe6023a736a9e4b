// Finds and opens plug-ins.
#pragma once

#include "runtime/core/Plugin.h"
#include "runtime/format/Manifest.h"

namespace remx::runtime {

/// Opens the plug-in that `manifest` lists, from the folder that holds the runtime. Null if it
/// lists none.
std::unique_ptr<plugin::Library> openLibrary(const format::Manifest &manifest);

} // namespace remx::runtime
