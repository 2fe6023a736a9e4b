#include "frontends/jit/Archive.h"

#include "frontends/arrays/UnpackBudget.h"
#include "runtime/format/Error.h"

#include <archive.h>
#include <archive_entry.h>

namespace remx::jit {
namespace {

using Handle = std::unique_ptr<archive, decltype(&archive_free)>;

void check(la_ssize_t result, const Handle &handle) {
  if (result >= 0 || result == ARCHIVE_WARN)
    return;
  const char *reason = archive_error_string(handle.get());
  throwError(REMX_ERROR_FORMAT, "the archive is damaged or incomplete ({})",
             reason ? reason : "no reason given");
}

/// The size in the header only guides the allocation: a damaged archive may claim anything.
format::Blob readMember(const Handle &reader, archive_entry *entry, arrays::UnpackBudget &budget) {
  budget.expect(archive_entry_size(entry));
  constexpr int64_t largestReservation = int64_t{1} << 31;
  std::vector<char> bytes, chunk(1 << 16);
  bytes.reserve(std::clamp<int64_t>(archive_entry_size(entry), 0, largestReservation));
  while (la_ssize_t count = archive_read_data(reader.get(), chunk.data(), chunk.size())) {
    // For data, even a warning means that bytes are wrong.
    check(count < 0 ? ARCHIVE_FATAL : count, reader);
    budget.spend(count);
    bytes.insert(bytes.end(), chunk.begin(), chunk.begin() + count);
  }
  return makeBlob(std::move(bytes));
}

} // namespace

bool isArchive(llvm::StringRef bytes) {
  constexpr size_t tarMagicOffset = 257;
  return bytes.starts_with("\x1f\x8b") || bytes.starts_with("PK\x03\x04") ||
         bytes.substr(tarMagicOffset).starts_with("ustar");
}

std::vector<ModelFile> readArchive(const ModelFile &file) {
  llvm::StringRef bytes = file.text();
  return withErrorSource(file.name(), [&] {
    Handle reader(archive_read_new(), archive_free);
    archive_read_support_filter_gzip(reader.get());
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_zip(reader.get());
    check(archive_read_open_memory(reader.get(), bytes.data(), bytes.size()), reader);

    std::vector<ModelFile> members;
    arrays::UnpackBudget budget(bytes.size());
    errno = 0; // For the reason in arrays::readZip.
    archive_entry *entry = nullptr;
    for (int result; (result = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
      check(result, reader);
      const char *name = archive_entry_pathname(entry);
      if (name && archive_entry_filetype(entry) == AE_IFREG)
        members.emplace_back(file.path() /
                                 std::filesystem::path(name).relative_path().lexically_normal(),
                             readMember(reader, entry, budget));
    }
    return members;
  });
}

format::Blob writeArchive(std::span<const ModelFile> members) {
  // Each member needs a header and padding, and the archive ends with a padded record.
  constexpr size_t overhead = 1 << 14;
  size_t size = overhead;
  for (const ModelFile &member : members)
    size += member.text().size() + overhead;
  std::vector<char> bytes(size);

  Handle writer(archive_write_new(), archive_free);
  check(archive_write_set_format_pax_restricted(writer.get()), writer);
  check(archive_write_open_memory(writer.get(), bytes.data(), bytes.size(), &size), writer);
  for (const ModelFile &member : members) {
    llvm::StringRef text = member.text();
    std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                        archive_entry_free);
    archive_entry_set_pathname(entry.get(), member.path().c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(text.size()));
    check(archive_write_header(writer.get(), entry.get()), writer);
    check(archive_write_data(writer.get(), text.data(), text.size()), writer);
  }
  check(archive_write_close(writer.get()), writer);
  bytes.resize(size);
  return makeBlob(std::move(bytes));
}

} // namespace remx::jit
