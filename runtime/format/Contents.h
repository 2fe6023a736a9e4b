// A compiled module before it is written out.
#pragma once

#include "runtime/format/Manifest.h"

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace remx::format {

/// Immutable bytes, and whatever keeps them alive.
struct Blob {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

struct PlacedBlob {
  /// From the start of the weights section; a multiple of `abi::alignment`.
  int64_t offset = 0;
  Blob blob;
};

struct Contents {
  Manifest manifest;
  /// Position-independent, read-only and without imports. `abi::Entry` is at offset 0.
  std::vector<std::byte> code;
  /// In order of offset.
  std::vector<PlacedBlob> weights;
};

} // namespace remx::format
