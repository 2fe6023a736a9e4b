#include "runtime/format/DiskCache.h"

#include "runtime/format/File.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

namespace remx::format {

namespace fs = std::filesystem;

DiskCache DiskCache::fromEnvironment() {
  fs::path root;
  if (const char *chosen = std::getenv("REMX_CACHE_DIR"))
    root = chosen;
  else if (const char *caches = std::getenv("XDG_CACHE_HOME"))
    root = fs::path(caches) / "remx";
  else if (const char *home = std::getenv("HOME"))
    root = fs::path(home) / ".cache/remx";

  DiskCache cache;
  std::error_code ignored;
  // Eviction deletes whatever it finds, so entries get a folder that holds nothing else.
  if (!root.empty())
    cache.folder = fs::absolute(root / "remx-modules", ignored);
  uint32_t mebibytes = 0;
  if (const char *size = std::getenv("REMX_CACHE_SIZE"))
    if (auto [end, error] = std::from_chars(size, size + std::strlen(size), mebibytes);
        error == std::errc() && !*end)
      cache.capacity = uint64_t{mebibytes} << 20;
  return cache;
}

std::optional<fs::path> DiskCache::find(const std::string &key) const {
  if (!isPrivate())
    return std::nullopt;
  // Access times are often not kept, so the modification time records the last use.
  std::error_code ignored;
  fs::last_write_time(entryPath(key), fs::file_time_type::clock::now(), ignored);
  return fs::exists(entryPath(key), ignored) ? std::optional(entryPath(key)) : std::nullopt;
}

void DiskCache::store(const std::string &key, std::span<const std::byte> bytes) const {
  if (!isEnabled() || bytes.size() > capacity)
    return;
  try {
    fs::create_directories(folder.parent_path());
    mkdir(folder.c_str(), S_IRWXU);
    if (!isPrivate())
      return;
    shrinkTo(capacity - bytes.size());
    writeFileAtomically(entryPath(key), bytes);
  } catch (const std::runtime_error &) { // NOLINT(bugprone-empty-catch)
    // The disk is read-only or full. The caller has the code, and only a later load is slower.
  }
}

fs::path DiskCache::entryPath(const std::string &key) const { return folder / (key + ".remx"); }

bool DiskCache::isPrivate() const {
  struct stat status{};
  return isEnabled() && stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void DiskCache::shrinkTo(uint64_t bytes) const {
  struct Entry {
    fs::file_time_type lastUse;
    uint64_t size;
    fs::path path;
  };
  // What a killed writer left behind counts too, and so ages out like any entry.
  std::vector<Entry> entries;
  for (const fs::directory_entry &file : fs::directory_iterator(folder)) {
    std::error_code noTime, noSize;
    Entry entry{file.last_write_time(noTime), file.file_size(noSize), file.path()};
    if (!noTime && !noSize)
      entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater(), &Entry::lastUse);
  uint64_t total = 0;
  std::error_code ignored;
  for (const Entry &entry : entries)
    if ((total += entry.size) > bytes)
      fs::remove(entry.path, ignored);
}

} // namespace remx::format
