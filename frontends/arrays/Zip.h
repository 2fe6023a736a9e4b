// ZIP archives, through libarchive.
#pragma once

#include "runtime/format/Contents.h"

#include <filesystem>

namespace remx::arrays {

struct ZipMember {
  std::string name;
  format::Blob data;
};

/// The members whose names end in `suffix`, with their checksums verified. Those that are stored
/// without compression share `file`.
std::vector<ZipMember> readZip(const format::Blob &file, std::string_view suffix);

/// A member to write, whose content is `header` and then `data`.
struct ZipSource {
  std::string name, header;
  std::span<const std::byte> data;
};

/// Writes atomically and without compression.
void writeZip(const std::filesystem::path &path, std::span<const ZipSource> members);

} // namespace remx::arrays
