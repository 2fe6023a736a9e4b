// C++ over custom.h, whose rules apply, except that a function fails by throwing.
#pragma once

#include "custom.h"
#include "error.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace remx {

inline std::span<const int64_t> shapeOf(const remx_custom_tensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

inline void setShape(remx_custom_tensor &tensor, std::span<const int64_t> shape) {
  if (shape.size() > REMX_CUSTOM_MAX_RANK)
    throw Error(REMX_ERROR_ARGUMENT, "a shape has too many axes");
  tensor.rank = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, tensor.shape);
}

/// The elements, as the `T` that the tensor's type stands for.
template <typename T>
std::span<T> valuesOf(const remx_custom_tensor &tensor) {
  size_t count = 1;
  for (int64_t extent : shapeOf(tensor))
    count *= static_cast<size_t>(extent);
  return {static_cast<T *>(tensor.data), count};
}

inline std::optional<std::string_view> findAttribute(const remx_custom_call &call,
                                                     std::string_view key) {
  for (size_t i = 0; i < call.attribute_count; ++i)
    if (call.keys[i] == key)
      return call.values[i];
  return std::nullopt;
}

using CustomFunction = std::function<void(const remx_custom_call &)>;

/// The two functions are kept, and never destroyed, for the life of the process.
inline void registerCustom(const std::string &opType, CustomFunction infer, CustomFunction forward,
                           const std::vector<std::string> &outputNames = {}) {
  struct Functions {
    CustomFunction infer, forward;

    static remx_status call(const CustomFunction &function, const remx_custom_call *call) noexcept {
      return catchAsStatus([&] { function(*call); });
    }
  };
  auto functions = std::make_unique<Functions>(Functions{std::move(infer), std::move(forward)});
  std::vector<const char *> names;
  for (const std::string &name : outputNames)
    names.push_back(name.c_str());
  remx_custom_operator definition{
      sizeof definition,
      opType.c_str(),
      names.data(),
      names.size(),
      [](void *held, const remx_custom_call *call) {
        return Functions::call(static_cast<Functions *>(held)->infer, call);
      },
      [](void *held, const remx_custom_call *call) {
        return Functions::call(static_cast<Functions *>(held)->forward, call);
      },
      functions.get()};
  throwIfFailed(remx_custom_register(&definition));
  static_cast<void>(functions.release());
}

} // namespace remx
