// The `--input` and `-o` options of the command-line tools. Failures throw remx::Error.
#pragma once

#include "frontends/arrays/Conform.h"
#include "runtime/include/remx/runtime.hpp"

#include <filesystem>

namespace remx::tools {

/// Reads each `name=x.npy`, `x.npy` or `several.npz`. An array given no name has an empty one,
/// and a CSR matrix stays sparse.
std::vector<arrays::NamedArray> loadInputs(std::span<const std::string> arguments);

/// Orders `given`, converts it to the module's types and runs. The results have the outputs' names.
std::vector<arrays::NamedArray> runModule(const Module &module,
                                          std::span<const arrays::NamedArray> given,
                                          const RunOptions &options);

/// Renames the second "x" to "x_1", the third to "x_2", and so on, avoiding the other names.
void makeNamesUnique(std::span<arrays::NamedArray> outputs);

/// Writes an npz file with unique names, or an npy file if `path` ends so and there is one output.
/// NumPy has no bfloat16, so that is widened to float32.
void writeOutputs(const std::filesystem::path &path, std::vector<arrays::NamedArray> outputs);

} // namespace remx::tools
