// Keeps a small archive from unpacking into all of memory.
#pragma once

#include "runtime/format/Error.h"

#include <cstdint>

namespace remx::arrays {

class UnpackBudget {
public:
  explicit UnpackBudget(size_t archiveBytes) : left(archiveBytes + (mostGrowthGiB << 30)) {}

  /// Refuses a member by the size that it claims, before any of it is unpacked.
  void expect(uint64_t bytes) const {
    if (bytes > left)
      throwError(REMX_ERROR_FORMAT,
                 "the archive would grow by more than {} GiB if it were unpacked", mostGrowthGiB);
  }

  /// A claim may be false, so what is unpacked is counted too.
  void spend(uint64_t bytes) {
    expect(bytes);
    left -= bytes;
  }

private:
  static constexpr uint64_t mostGrowthGiB = 16;

  uint64_t left;
};

} // namespace remx::arrays
