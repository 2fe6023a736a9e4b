// One call of a module's host program.
#pragma once

#include "runtime/core/Descriptors.h"
#include "runtime/core/Module.h"

namespace remx::runtime {

/// Fills `outputs`, which start null, or leaves them null and throws remx::Error.
void runModule(const LoadedModule &module, const InputList &inputs,
               std::span<remx_tensor *> outputs, const remx_run_options &options);

} // namespace remx::runtime
