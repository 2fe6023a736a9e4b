// NumPy's file for one array, with MXNet's `<b2` for bfloat16.
#pragma once

#include "frontends/arrays/Array.h"

#include <filesystem>

namespace remx::arrays {

bool isNpy(std::span<const std::byte> bytes);

/// The result shares `file` unless its data is misaligned or in Fortran order.
Array readNpy(const format::Blob &file);

/// What follows the header, which is skipped without being parsed.
std::span<const std::byte> npyPayload(std::span<const std::byte> file);

/// Everything that comes before the data in the file for `array`.
std::string npyHeader(const Array &array);

/// Writes atomically.
void writeNpy(const std::filesystem::path &path, const Array &array);

} // namespace remx::arrays
