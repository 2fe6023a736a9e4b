// The names and sizes of the element types.
#pragma once

#include "runtime/format/Manifest.h"

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace remx::format {

struct DTypeInfo {
  /// NumPy's and MXNet's name.
  const char *name;
  size_t size;
};

/// Indexed by DType.
inline constexpr std::array<DTypeInfo, 13> dtypes = {{
    {"float32", 4},
    {"float64", 8},
    {"float16", 2},
    {"uint8", 1},
    {"int32", 4},
    {"int8", 1},
    {"int64", 8},
    {"bool", 1},
    {"int16", 2},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"bfloat16", 2},
}};

constexpr const char *dtypeName(DType type) { return dtypes[static_cast<size_t>(type)].name; }
constexpr size_t dtypeSize(DType type) { return dtypes[static_cast<size_t>(type)].size; }

/// The type that has MXNet's type flag `flag`, which is also its `remx_dtype`.
constexpr std::optional<DType> dtypeFromFlag(int64_t flag) {
  if (flag < 0 || flag >= std::ssize(dtypes))
    return std::nullopt;
  return static_cast<DType>(flag);
}

constexpr std::optional<DType> dtypeFromName(std::string_view name) {
  for (size_t flag = 0; flag < dtypes.size(); ++flag)
    if (name == dtypes[flag].name)
      return static_cast<DType>(flag);
  return std::nullopt;
}

/// The size of a dense array. None if an extent is negative or the size overflows, as it does for
/// NumPy when the extents that are not zero overflow.
constexpr std::optional<size_t> byteSize(DType type, std::span<const int64_t> shape) {
  auto bytes = static_cast<int64_t>(dtypeSize(type));
  bool empty = false;
  for (int64_t extent : shape) {
    if (extent == 0)
      empty = true;
    else if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      return std::nullopt;
  }
  return empty ? 0 : bytes;
}

} // namespace remx::format
