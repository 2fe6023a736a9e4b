// Devices as users write them.
#pragma once

#include "runtime/format/Error.h"

#include <charconv>

namespace remx::format {

inline remx_device parseDevice(std::string_view name) {
  if (name == "cpu" || name == "cuda")
    return name == "cpu" ? REMX_CPU : REMX_GPU(0);
  constexpr std::string_view prefix = "cuda:";
  uint16_t number = 0;
  if (name.starts_with(prefix))
    if (auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
        error == std::errc() && end == name.end())
      return REMX_GPU(number);
  throwError(REMX_ERROR_ARGUMENT, "'{}' is not a device; use cpu, cuda or cuda:N", name);
}

inline std::string deviceName(remx_device device) {
  return device == REMX_CPU ? "cpu" : fmt::format("cuda:{}", device - REMX_GPU(0));
}

/// A module runs only on the kind of device that it was compiled for.
inline void requireDeviceFits(remx_device device, bool isForCuda) {
  if ((device != REMX_CPU) != isForCuda)
    throwError(REMX_ERROR_UNSUPPORTED, "the module was compiled for {}, and cannot run on {}",
               isForCuda ? "cuda" : "the CPU", deviceName(device));
}

} // namespace remx::format
