#include "frontends/arrays/Zip.h"

#include "frontends/arrays/UnpackBudget.h"
#include "runtime/format/Error.h"
#include "runtime/format/File.h"

#include <archive.h>
#include <archive_entry.h>

#include <cerrno>
#include <clocale>
#include <system_error>

namespace remx::arrays {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive *)>;
using Entry = std::unique_ptr<archive_entry, void (*)(archive_entry *)>;

/// libarchive converts names to and from the thread's locale, and remx's names are UTF-8.
class Utf8Locale {
public:
#ifdef _WIN32
  // Only remx-run comes here, so the locale may stay.
  Utf8Locale() { std::setlocale(LC_CTYPE, ".UTF-8"); }
#else
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    saved = uselocale(utf8);
  }
  ~Utf8Locale() { uselocale(saved); }

private:
  locale_t saved;
#endif
};

const char *lastProblem(archive *zip) {
  const char *problem = archive_error_string(zip);
  return problem ? problem : "it ends early";
}

[[noreturn]] void throwDamaged(archive *zip) {
  throwError(REMX_ERROR_FORMAT, "it seems to be a truncated or damaged ZIP archive: {}",
             lastProblem(zip));
}

bool isWithin(std::span<const std::byte> part, std::span<const std::byte> whole) {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data()) <
         whole.size();
}

/// A stored member arrives as one block that points into the file. Inflated ones grow block by
/// block, so a false size in the archive's directory allocates nothing.
format::Blob readMember(archive *zip, const format::Blob &file, UnpackBudget &budget) {
  std::span<const std::byte> inPlace;
  auto copy = std::make_shared<std::vector<std::byte>>();
  while (true) {
    const void *start = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    int status = archive_read_data_block(zip, &start, &size, &offset);
    if (status == ARCHIVE_EOF)
      return copy->empty() ? format::Blob{inPlace, file.owner} : format::Blob{*copy, copy};
    if (status != ARCHIVE_OK)
      throwDamaged(zip);

    budget.spend(size);
    std::span block(static_cast<const std::byte *>(start), size);
    if (offset == 0 && isWithin(block, file.bytes)) {
      inPlace = block;
    } else if (!block.empty()) {
      for (std::span<const std::byte> part : {std::exchange(inPlace, {}), block})
        copy->append_range(part);
    }
  }
}

} // namespace

std::vector<ZipMember> readZip(const format::Blob &file, std::string_view suffix) {
  Utf8Locale locale;
  Archive zip(archive_read_new(), archive_read_free);
  // The streaming reader would take an archive cut between two members for a whole one.
  archive_read_support_format_zip_seekable(zip.get());
  if (archive_read_open_memory(zip.get(), file.bytes.data(), file.bytes.size()) != ARCHIVE_OK)
    throwError(REMX_ERROR_FORMAT, "it seems to be a truncated ZIP archive: it has no directory");

  std::vector<ZipMember> members;
  UnpackBudget budget(file.bytes.size());
  // libarchive ends the process if it cannot convert a name while errno says "no memory".
  errno = 0;
  archive_entry *entry = nullptr;
  for (int status; (status = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
    const char *name = status >= ARCHIVE_WARN ? archive_entry_pathname(entry) : nullptr;
    if (!name)
      throwDamaged(zip.get());
    if (!std::string_view(name).ends_with(suffix))
      continue;
    budget.expect(archive_entry_size(entry));
    members.push_back({name, readMember(zip.get(), file, budget)});
  }
  return members;
}

void writeZip(const std::filesystem::path &path, std::span<const ZipSource> members) {
  Utf8Locale locale;
  format::AtomicFile file(path);
  Archive zip(archive_write_new(), archive_write_free);
  auto check = [&](la_ssize_t result) {
    if (result >= 0 || result == ARCHIVE_WARN)
      return;
    int code = archive_errno(zip.get());
    throwError(REMX_ERROR_IO, "cannot write {}: {}", path.string(),
               code > 0 ? std::generic_category().message(code) : lastProblem(zip.get()));
  };
  auto write = [&](std::span<const std::byte> bytes) {
    constexpr size_t largestWrite = 1 << 30; // libarchive counts in int.
    for (size_t done = 0; done < bytes.size(); done += largestWrite)
      check(
          archive_write_data(zip.get(), &bytes[done], std::min(largestWrite, bytes.size() - done)));
  };

  check(archive_write_set_format_zip(zip.get()));
  check(archive_write_zip_set_compression_store(zip.get()));
  check(archive_write_set_bytes_in_last_block(zip.get(), 1));
  check(archive_write_open_fd(zip.get(), file.descriptor()));
  for (const auto &[name, header, data] : members) {
    Entry entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(header) + std::ssize(data));
    check(archive_write_header(zip.get(), entry.get()));
    write(std::as_bytes(std::span(header)));
    write(data);
  }
  check(archive_write_close(zip.get()));
  file.commit();
}

} // namespace remx::arrays
