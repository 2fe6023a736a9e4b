// What the verifiers of mx ops are written with.
#pragma once

#include "dialects/mx/Ops.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace remx::mx {

/// Reports every broken rule of one op, rather than the first.
class Checks {
public:
  explicit Checks(mlir::Operation *op) : location(op->getLoc()) {}

  Checks &that(bool holds, const llvm::Twine &message) {
    if (!holds)
      result = emitError(location, message);
    return *this;
  }

  Checks &positive(llvm::StringRef name, int64_t value) {
    return that(value > 0,
                fmt::format("attribute '{}' must be positive, not {}", name.str(), value));
  }

  /// `values` must be `count` numbers of `least` or more.
  Checks &tuple(llvm::StringRef name, llvm::ArrayRef<int64_t> values, size_t count, int64_t least) {
    return that(values.size() == count &&
                    llvm::all_of(values, [&](int64_t value) { return value >= least; }),
                fmt::format("attribute '{}' must hold {} value{} of {} or more, not ({})",
                            name.str(), count, count == 1 ? "" : "s", least,
                            fmt::join(values, ", ")));
  }

  Checks &window(llvm::ArrayRef<int64_t> kernel, llvm::ArrayRef<int64_t> stride,
                 llvm::ArrayRef<int64_t> pad) {
    size_t rank = kernel.size();
    that(rank >= 1 && rank <= 3, "attribute 'kernel' must hold one, two or three values");
    return tuple("kernel", kernel, rank, 1)
        .tuple("stride", stride, rank, 1)
        .tuple("pad", pad, rank, 0);
  }

  Checks &timeAxis(int64_t axis) {
    return that(axis == 0 || axis == 1, "attribute 'axis' must be 0 or 1");
  }

  operator mlir::LogicalResult() const { return result; } // NOLINT(google-explicit-constructor)

private:
  mlir::Location location;
  mlir::LogicalResult result = mlir::success();
};

} // namespace remx::mx
