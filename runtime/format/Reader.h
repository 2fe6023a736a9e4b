// Checks the bytes of a `.remx` file and finds its sections.
#pragma once

#include "runtime/format/Manifest.h"

#include <cstddef>
#include <span>

namespace remx::format {

/// The spans point into the bytes that were read.
struct ModuleView {
  Manifest manifest;
  std::span<const std::byte> code, weights;
};

/// Whether `bytes` start like a module.
bool isModule(std::span<const std::byte> bytes);

/// Checks every byte, and throws remx::Error if any is wrong.
ModuleView readModule(std::span<const std::byte> bytes);

} // namespace remx::format
