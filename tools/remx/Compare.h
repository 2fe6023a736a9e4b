// What "the same numbers as MXNet" means for one array.
#pragma once

#include "frontends/arrays/Array.h"

#include <optional>

namespace remx::tools {

struct Comparison {
  /// For floats of one shape: the largest error, as a share of the largest finite expected value.
  std::optional<double> error;
  /// Empty if the arrays agree.
  std::string difference;
};

/// Shapes, types, integers, NaNs and infinities must be equal, and the error within `tolerance`.
Comparison compare(const arrays::Array &actual, const arrays::Array &expected, double tolerance);

} // namespace remx::tools
