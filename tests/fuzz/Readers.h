// Feeds arbitrary bytes to each reader of files that remx does not trust.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string_view>

namespace remx::fuzz {

/// Returns whether the bytes were accepted. Anything but that or a refusal is a fault.
using Reader = bool (*)(std::span<const std::byte>);

/// By the name of its folder in `corpus`.
const std::map<std::string_view, Reader> &readers();

} // namespace remx::fuzz
