// Whole files in and out. Failures throw remx::Error, naming the path.
#pragma once

#include "runtime/format/Contents.h"

#include <filesystem>

namespace remx::format {

/// Maps a file read-only. What cannot be mapped, such as a pipe, is read instead.
Blob mapFile(const std::filesystem::path &path);

/// A file that appears under its name complete or not at all, even if the process is killed.
/// A device or a pipe is written directly, since renaming would replace it.
class AtomicFile {
public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  /// Discards the file unless it was committed.
  ~AtomicFile();

  int descriptor() const { return file; }
  void write(std::span<const std::byte> bytes);
  void commit();

private:
  std::filesystem::path path, temporary;
  int file = -1;
  bool isUnnamed = false;
};

void writeFileAtomically(const std::filesystem::path &path, std::span<const std::byte> bytes);

} // namespace remx::format
