// NumPy's ZIP archive of named arrays.
#pragma once

#include "frontends/arrays/Array.h"

#include <filesystem>

namespace remx::arrays {

bool isZip(std::span<const std::byte> bytes);

/// The arrays in the order stored, named without ".npy". The folders in which MXNet stores sparse
/// arrays become dense arrays, and members with other suffixes are skipped.
std::vector<NamedArray> readNpz(const format::Blob &file);

/// Writes atomically and without compression. The names must differ.
void writeNpz(const std::filesystem::path &path, std::span<const NamedArray> arrays);

} // namespace remx::arrays
