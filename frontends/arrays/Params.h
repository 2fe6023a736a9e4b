// Reads any file of arrays that MXNet can save: an NDArray list of any generation, npz, or npy.
#pragma once

#include "frontends/arrays/Array.h"

#include <filesystem>
#include <string_view>

namespace remx::arrays {

/// Whether `bytes` start like one of those files. Any ZIP archive does.
bool looksLikeParams(std::span<const std::byte> bytes);

/// The arrays in the order stored, under the names stored: "arg:" and "aux:" are kept, and the
/// names are empty for an unnamed list or an npy file. Row-sparse arrays are made dense, and arrays
/// saved as None are left out. Dense data shares `file` wherever it is aligned. Errors start with
/// `source`.
std::vector<NamedArray> readParams(const format::Blob &file, std::string_view source,
                                   CsrPolicy policy = CsrPolicy::Densify);

/// The same, from a mapping of the file at `path`.
std::vector<NamedArray> readParams(const std::filesystem::path &path,
                                   CsrPolicy policy = CsrPolicy::Densify);

} // namespace remx::arrays
