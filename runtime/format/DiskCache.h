// Compiled code on disk, shared by all of a user's processes.
//
// It needs no locks: an entry appears by an atomic rename, its reader checks a checksum, and a
// mapped entry outlives its deletion. Nothing here fails: a cache that cannot be used is a miss.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace remx::format {

class DiskCache {
public:
  /// Reads REMX_CACHE_DIR and REMX_CACHE_SIZE, then XDG_CACHE_HOME and HOME.
  static DiskCache fromEnvironment();

  bool isEnabled() const { return !folder.empty(); }

  /// The file of the entry, if there is one. It may be empty, to record that a check passed.
  std::optional<std::filesystem::path> find(const std::string &key) const;

  /// Evicts the least recently used entries to make room.
  void store(const std::string &key, std::span<const std::byte> bytes) const;

private:
  std::filesystem::path entryPath(const std::string &key) const;
  /// Entries are native code, so a folder that anyone else can write to is not used.
  bool isPrivate() const;
  void shrinkTo(uint64_t bytes) const;

  std::filesystem::path folder;
  uint64_t capacity = uint64_t{4} << 30;
};

} // namespace remx::format
