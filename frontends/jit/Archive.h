// Tar and ZIP archives, read and written in memory.
#pragma once

#include "frontends/jit/ModelFile.h"

#include <vector>

namespace remx::jit {

/// Whether `bytes` start like a tar, gzip or ZIP file.
bool isArchive(llvm::StringRef bytes);

/// The regular files of an archive. Nothing is extracted, so a member's path is only ever a name.
std::vector<ModelFile> readArchive(const ModelFile &archive);

/// An uncompressed tar file.
format::Blob writeArchive(std::span<const ModelFile> members);

} // namespace remx::jit
