// Gives inputs the order and the element types that a model takes.
#pragma once

#include "frontends/arrays/Array.h"
#include "runtime/include/remx/runtime.h"

namespace remx::arrays {

/// `input`, converted if need be into a new element of `storage`. Throws remx::Error.
remx_input conform(remx_input input, DType type, std::string_view name,
                   std::vector<Array> &storage);

/// Puts `given` in the order of `names`. A model's only input may be left unnamed. One error lists
/// everything that is missing, unknown or repeated.
std::vector<Array> orderInputs(std::span<const NamedArray> given,
                               std::span<const std::string> names);

} // namespace remx::arrays
