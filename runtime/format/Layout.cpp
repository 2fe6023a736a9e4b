#include "runtime/format/Layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace remx::format {

uint64_t computeChecksum(std::span<const std::byte> file) {
  auto covered = file.subspan(offsetof(Header, checksum) + sizeof(Header::checksum));
  return XXH3_64bits(covered.data(), covered.size());
}

} // namespace remx::format
