#include "frontends/jit/ModelFile.h"

#include "runtime/format/Error.h"
#include "runtime/format/Identify.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

namespace remx::jit {
namespace {

bool contains(std::span<const std::byte> whole, std::span<const std::byte> part) {
  std::less_equal<const std::byte *> notAfter;
  return notAfter(whole.data(), part.data()) &&
         notAfter(part.data() + part.size(), whole.data() + whole.size());
}

/// The pages of a file mapping are read again if they are touched after this.
void dropWholePages(std::span<const std::byte> bytes) {
  uint64_t page = llvm::sys::Process::getPageSizeEstimate();
  auto address = reinterpret_cast<uintptr_t>(bytes.data());
  uintptr_t begin = llvm::alignTo(address, page);
  uintptr_t end = llvm::alignDown(address + bytes.size(), page);
  if (begin < end)
    madvise(const_cast<std::byte *>(bytes.data()) + (begin - address), end - begin, MADV_DONTNEED);
}

} // namespace

ModelFile ModelFile::open(const std::filesystem::path &path) {
  auto opened =
      llvm::MemoryBuffer::getFile(path.c_str(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!opened)
    throwError(REMX_ERROR_IO, "{}: {}", path.string(), opened.getError().message());
  std::shared_ptr<const llvm::MemoryBuffer> buffer = std::move(*opened);
  std::span text(buffer->getBufferStart(), buffer->getBufferSize());
  ModelFile file(path, {std::as_bytes(text), buffer});

  llvm::sys::fs::file_status status;
  if (buffer->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap &&
      !llvm::sys::fs::status(path.c_str(), status))
    file.mappedStatus = status;
  return file;
}

const format::Blob &ModelFile::data() const {
  llvm::sys::fs::file_status now;
  if (mappedStatus && !llvm::sys::fs::status(location.c_str(), now) &&
      now.getUniqueID() == mappedStatus->getUniqueID() &&
      (now.getSize() != mappedStatus->getSize() ||
       now.getLastModificationTime() != mappedStatus->getLastModificationTime()))
    throwError(REMX_ERROR_IO, "{}: the file has changed since it was loaded; load the model again",
               name());
  return contents;
}

llvm::StringRef ModelFile::text() const { return format::asText(data().bytes); }

ModelFile ModelFile::detached() const {
  constexpr size_t mostMiB = 512;
  if (text().size() > mostMiB << 20)
    throwError(REMX_ERROR_FORMAT, "{}: it is over {} MiB, which is too large for a model's JSON",
               name(), mostMiB);
  return {location, makeBlob(text().str())};
}

format::Blob ModelFile::lease(format::Blob part) const {
  if (!mappedStatus || !contains(contents.bytes, part.bytes))
    return part;
  auto release = [part](const void *) { dropWholePages(part.bytes); };
  return {part.bytes, std::shared_ptr<const void>(part.bytes.data(), release)};
}

} // namespace remx::jit
