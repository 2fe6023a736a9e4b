// What the command-line tools print about the outputs of a run.
#pragma once

#include "frontends/arrays/Array.h"

namespace remx::tools {

/// Escapes what a terminal would act on or could not show, since names come from the model.
std::string printable(std::string_view text);

/// For each output: its name, type, shape, range and mean, and its first few values.
std::string summarizeAsText(std::span<const arrays::NamedArray> outputs);

/// The same as one line of JSON: {"outputs": [{"name", "dtype", "shape", "min", "max", "mean",
/// "nans", "first"}]}. A number that is not finite is null.
std::string summarizeAsJson(std::span<const arrays::NamedArray> outputs);

} // namespace remx::tools
