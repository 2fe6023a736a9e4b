// NumPy's ZIP archive of named arrays.
#pragma once

#include "frontends/arrays/Array.h"

#include <filesystem>

namespace remx::arrays {

bool isZip(std::span<const std::byte> bytes);

/// The arrays in the order stored, named without ".npy". Each folder in which MXNet stores a
/// sparse array becomes one array, and members with other suffixes are skipped. If CSR matrices are
/// kept, a file from SciPy's `save_npz` is one without a name.
std::vector<NamedArray> readNpz(const format::Blob &file, CsrPolicy policy = CsrPolicy::Densify);

/// Writes atomically and without compression. The names must differ.
void writeNpz(const std::filesystem::path &path, std::span<const NamedArray> arrays);

} // namespace remx::arrays
