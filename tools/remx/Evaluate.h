// Runs a model on arrays from files, for `run`, `bench` and `verify`.
#pragma once

#include "tools/remx-run/ArrayFiles.h"
#include "tools/remx/Commands.h"

namespace remx::tools {

/// `options`, with the named arrays declared as inputs, so that a stored state can be overridden.
ModelOptions withInputs(ModelOptions options, std::span<const arrays::NamedArray> given);

/// The results have the outputs' names, made unique.
std::vector<arrays::NamedArray> evaluate(const Model &model,
                                         std::span<const arrays::NamedArray> given, int threads);

/// Whether `name` is one that NumPy or remx makes up for an array that has none.
bool isPlaceholder(std::string_view name);

} // namespace remx::tools
