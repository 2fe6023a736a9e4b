// The C API's output tensor.
#pragma once

#include "runtime/core/Buffer.h"
#include "runtime/format/Fence.h"
#include "runtime/format/Manifest.h"
#include "runtime/include/remx/runtime.h"

#include <memory>
#include <span>

/// Lives at the start of its own buffer, before its shape and data, so it costs one allocation.
struct remx_tensor {
  /// On a GPU, `data` has only its size until the caller gives it `deviceMemory`.
  static remx_tensor *create(remx::format::DType type, std::span<const int64_t> shape,
                             remx_device device = REMX_CPU);
  static void destroy(remx_tensor *tensor) noexcept;

  remx::runtime::Buffer storage;
  remx::format::DType type;
  std::span<const int64_t> shape;
  std::span<std::byte> data;
  /// Holds the data instead, in a run with guard pages.
  remx::format::FencedBlocks fenced;
  remx_device device = REMX_CPU;
  std::shared_ptr<void> deviceMemory;
};
