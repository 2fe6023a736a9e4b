#include "runtime/format/File.h"

#include "runtime/format/Error.h"
#include "runtime/format/Pages.h"
#include "runtime/format/System.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace remx::format {

[[noreturn]] static void throwErrno(std::string_view action, const fs::path &path) {
  throwError(REMX_ERROR_IO, "cannot {} {}: {}", action, path.string(),
             std::generic_category().message(errno));
}

static Blob readStream(std::FILE *stream, const fs::path &path) {
  auto bytes = std::make_shared<std::vector<std::byte>>();
  std::array<std::byte, 16 << 10> chunk;
  while (size_t count = std::fread(chunk.data(), 1, chunk.size(), stream))
    bytes->insert(bytes->end(), chunk.begin(), chunk.begin() + count);
  if (std::ferror(stream))
    throwErrno("read", path);
  return {*bytes, bytes};
}

Blob mapFile(const fs::path &path) {
  int descriptor = openFile(path, O_RDONLY);
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> stream(
      descriptor < 0 ? nullptr : fdopen(descriptor, "rb"), std::fclose);
  struct stat status;
  if (!stream || fstat(descriptor, &status) != 0)
    throwErrno("read", path);
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    if (std::optional<Pages> pages = Pages::map(descriptor, status.st_size)) {
      std::span<const std::byte> bytes(pages->data(), status.st_size);
      return {bytes, std::make_shared<Pages>(std::move(*pages))};
    }
  }
  return readStream(stream.get(), path);
}

AtomicFile::AtomicFile(fs::path destination) : path(std::move(destination)) {
  std::error_code ignored; // Whatever is wrong with the path, `open` reports it.
  fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file = openFile(path, O_WRONLY);
  } else {
    if (fs::exists(status) && fs::is_symlink(path, ignored))
      path = fs::canonical(path, ignored);
    // Process ids repeat between containers that share a folder, so the name is random.
    std::random_device random;
    temporary = path.parent_path() / fmt::format(".remx-{:08x}{:08x}.tmp", random(), random());
    file = openUnnamedFile(path.parent_path());
    isUnnamed = file >= 0;
    if (!isUnnamed)
      file = openFile(temporary, O_WRONLY | O_CREAT | O_EXCL);
  }
  if (file < 0)
    throwErrno("write", path);
}

AtomicFile::~AtomicFile() {
  if (file >= 0)
    close(file);
  std::error_code ignored;
  if (!temporary.empty())
    fs::remove(temporary, ignored);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  constexpr size_t largestWrite = 1 << 30; // Windows counts in int.
  while (!bytes.empty()) {
    ssize_t written = ::write(file, bytes.data(), std::min(bytes.size(), largestWrite));
    if (written >= 0)
      bytes = bytes.subspan(written);
    else if (errno != EINTR)
      throwErrno("write", path);
  }
}

// There is no fsync, which would add the disk's time to every compile. Modules and ZIP archives
// carry checksums that reveal a file torn by a power cut.
void AtomicFile::commit() {
  if ((isUnnamed && !nameFile(file, temporary)) || close(std::exchange(file, -1)) != 0)
    throwErrno("write", path);
  std::error_code error;
  if (!temporary.empty())
    fs::rename(temporary, path, error);
  if (error)
    throwError(REMX_ERROR_IO, "cannot write {}: {}", path.string(), error.message());
  temporary.clear();
}

void writeFileAtomically(const fs::path &path, std::span<const std::byte> bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

} // namespace remx::format
