#include "runtime/format/Reader.h"

#include "runtime/format/Cursor.h"
#include "runtime/format/Identify.h"
#include "runtime/format/Layout.h"
#include "runtime/format/ManifestCodec.h"

#include <algorithm>

namespace remx::format {

/// More than any address space holds, and little enough that sums of sizes cannot overflow.
constexpr uint64_t maxSectionSize = uint64_t{1} << 56;

bool isModule(std::span<const std::byte> bytes) {
  return asText(bytes).starts_with(std::string_view(moduleMagic.data(), moduleMagic.size()));
}

ModuleView readModule(std::span<const std::byte> bytes) {
  if (!isModule(bytes))
    throwError(REMX_ERROR_FORMAT, "not a remx module: it seems to be {}", identify(bytes));
  auto header = Cursor(bytes).read<Header>();
  if (header.version != formatVersion)
    throwError(REMX_ERROR_UNSUPPORTED,
               "the module has format version {}, and this runtime reads version {}",
               header.version, formatVersion);
  if (header.codeSize == 0 ||
      std::max({header.manifestSize, header.codeSize, header.weightsSize}) > maxSectionSize)
    throwError(REMX_ERROR_FORMAT, "the module is damaged: its header gives impossible sizes");

  Layout layout(header);
  if (bytes.size() != layout.fileSize)
    throwError(REMX_ERROR_FORMAT, "the module is {}: it has {} bytes, and should have {}",
               bytes.size() < layout.fileSize ? "truncated" : "damaged", bytes.size(),
               layout.fileSize);
  if (computeChecksum(bytes) != header.checksum)
    throwError(REMX_ERROR_FORMAT, "the module is damaged: its checksum does not match");

  auto decode = [&] { return decodeManifest(bytes.subspan(layout.manifest, header.manifestSize)); };
  return {withErrorSource("the module's manifest is malformed", decode),
          bytes.subspan(layout.code, header.codeSize),
          bytes.subspan(layout.weights, header.weightsSize)};
}

} // namespace remx::format
