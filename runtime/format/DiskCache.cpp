#include "frontends/jit/DiskCache.h"

#include "runtime/format/File.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <sys/stat.h>
#include <unistd.h>

namespace remx::jit {

namespace fs = std::filesystem;

DiskCache DiskCache::fromEnvironment() {
  fs::path root;
  llvm::SmallString<128> userCaches;
  if (const char *chosen = std::getenv("REMX_CACHE_DIR"))
    root = chosen;
  else if (llvm::sys::path::cache_directory(userCaches))
    root = fs::path(userCaches.c_str()) / "remx";

  DiskCache cache;
  std::error_code ignored;
  // Eviction deletes whatever it finds, so entries get a folder that holds nothing else.
  if (!root.empty())
    cache.folder = fs::absolute(root / "remx-modules", ignored);
  uint32_t mebibytes = 0;
  if (!llvm::StringRef(std::getenv("REMX_CACHE_SIZE")).getAsInteger(10, mebibytes))
    cache.capacity = uint64_t{mebibytes} << 20;
  return cache;
}

std::optional<Module> DiskCache::find(const std::string &key) const {
  remx_module *module = nullptr;
  if (!contains(key) || remx_module_load_file(entryPath(key).c_str(), &module) != REMX_OK)
    return std::nullopt;
  return Module(module);
}

bool DiskCache::contains(const std::string &key) const {
  if (!isPrivate())
    return false;
  // Access times are often not kept, so the modification time records the last use.
  std::error_code ignored;
  fs::last_write_time(entryPath(key), fs::file_time_type::clock::now(), ignored);
  return fs::exists(entryPath(key), ignored);
}

void DiskCache::store(const std::string &key, std::span<const std::byte> module) const {
  if (!isEnabled() || module.size() > capacity)
    return;
  try {
    fs::create_directories(folder.parent_path());
    mkdir(folder.c_str(), S_IRWXU);
    if (!isPrivate())
      return;
    shrinkTo(capacity - module.size());
    format::writeFileAtomically(entryPath(key), module);
  } catch (const std::runtime_error &) { // NOLINT(bugprone-empty-catch)
    // The disk is read-only or full. The caller has the module, and only a later load is slower.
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

} // namespace remx::jit
