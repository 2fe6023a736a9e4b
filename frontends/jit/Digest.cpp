#include "frontends/jit/Digest.h"

#include <fmt/format.h>
#include <link.h>
#include <span>
#include <xxhash.h>

// The linker defines this as the header of the object that refers to it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace remx::jit {

std::string digest(llvm::StringRef bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string compilerDigest() {
  const auto *image = reinterpret_cast<const char *>(&__ehdr_start);
  std::span segments(reinterpret_cast<const ElfW(Phdr) *>(image + __ehdr_start.e_phoff),
                     __ehdr_start.e_phnum);
  // The first segment maps the header, and the build id is one of the notes.
  auto first = std::ranges::find(segments, ElfW(Word){PT_LOAD}, &ElfW(Phdr)::p_type);
  std::string notes;
  for (const ElfW(Phdr) &segment : segments)
    if (segment.p_type == PT_NOTE)
      notes.append(image + (segment.p_vaddr - first->p_vaddr), segment.p_memsz);
  return digest(notes);
}

} // namespace remx::jit
