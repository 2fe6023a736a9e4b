// Weight data, kept outside the MLIR context, which would copy it and never free it.
#pragma once

#include "runtime/format/Contents.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

namespace remx::nn {

class WeightStore {
public:
  /// Stores dense row-major data, aligned for its element type, under `name` or, if that is taken,
  /// a variation of it. Returns the name used.
  std::string add(llvm::StringRef name, format::Blob data);
  /// Null if there is no such weight.
  const format::Blob *find(llvm::StringRef name) const;
  /// Frees the weights for which `isLive` is false.
  void retain(llvm::function_ref<bool(llvm::StringRef)> isLive);

private:
  llvm::StringMap<format::Blob> blobs;
  unsigned renamed = 0;
};

} // namespace remx::nn
