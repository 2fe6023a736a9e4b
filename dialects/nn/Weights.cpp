#include "dialects/nn/Weights.h"

#include "llvm/ADT/STLExtras.h"

namespace remx::nn {

std::string WeightStore::add(llvm::StringRef name, format::Blob data) {
  std::string unique = name.str();
  while (blobs.contains(unique))
    unique = name.str() + "." + std::to_string(++renamed);
  blobs[unique] = std::move(data);
  return unique;
}

const format::Blob *WeightStore::find(llvm::StringRef name) const {
  auto found = blobs.find(name);
  return found == blobs.end() ? nullptr : &found->second;
}

void WeightStore::retain(llvm::function_ref<bool(llvm::StringRef)> isLive) {
  for (auto &entry : llvm::make_early_inc_range(blobs))
    if (!isLive(entry.first()))
      blobs.erase(entry.first());
}

} // namespace remx::nn
