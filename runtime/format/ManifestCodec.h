// The manifest's binary form.
#pragma once

#include "runtime/format/Manifest.h"

#include <cstddef>
#include <span>

namespace remx::format {

std::vector<std::byte> encodeManifest(const Manifest &manifest);

/// Throws remx::Error unless `bytes` are exactly one manifest.
Manifest decodeManifest(std::span<const std::byte> bytes);

} // namespace remx::format
