// Compiled modules on disk, shared by all of a user's processes.
//
// It needs no locks: an entry appears by an atomic rename, the loader checks its checksum, and a
// mapped entry outlives its deletion. Nothing here fails: a cache that cannot be used is a miss.
#pragma once

#include "runtime/include/remx/runtime.hpp"

#include <optional>
#include <string>

namespace remx::jit {

class DiskCache {
public:
  /// Reads REMX_CACHE_DIR and REMX_CACHE_SIZE, then XDG_CACHE_HOME and HOME.
  static DiskCache fromEnvironment();

  bool isEnabled() const { return !folder.empty(); }

  std::optional<Module> find(const std::string &key) const;

  /// Evicts the least recently used entries to make room.
  void store(const std::string &key, std::span<const std::byte> module) const;

  /// Whether anything is stored under `key`. An empty entry can record that a check passed.
  bool contains(const std::string &key) const;

private:
  std::filesystem::path entryPath(const std::string &key) const;
  /// Entries are native code, so a folder that anyone else can write to is not used.
  bool isPrivate() const;
  void shrinkTo(uint64_t bytes) const;

  std::filesystem::path folder;
  uint64_t capacity = uint64_t{4} << 30;
};

} // namespace remx::jit
