#include "frontends/mxnet/Wording.h"

#include "llvm/ADT/STLExtras.h"

namespace remx::mxnet {

std::string listNames(llvm::ArrayRef<std::string> names, const char *conjunction) {
  constexpr size_t limit = 8;
  std::string text;
  for (auto [position, name] : llvm::enumerate(names.take_front(limit))) {
    if (position > 0)
      text += position + 1 == names.size() ? fmt::format(" {} ", conjunction) : ", ";
    text += "'" + name + "'";
  }
  if (names.size() > limit)
    text += fmt::format(" and {} more", names.size() - limit);
  return text;
}

std::vector<std::string> closestNames(llvm::StringRef name,
                                      llvm::ArrayRef<std::string> candidates) {
  constexpr size_t mostNames = 3;
  unsigned reach = name.size() / 3 + 1;
  std::vector<std::pair<unsigned, std::string>> near;
  for (llvm::StringRef candidate : candidates) {
    // Users leave out "_output", and the long prefixes that Gluon adds.
    llvm::StringRef stem = candidate;
    stem.consume_back("_output");
    unsigned distance = std::min(name.edit_distance_insensitive(candidate, true, reach),
                                 name.edit_distance_insensitive(stem, true, reach));
    if (distance <= reach || candidate.contains_insensitive(name))
      near.emplace_back(std::min(distance, reach), candidate);
  }
  llvm::stable_sort(near, llvm::less_first());
  near.resize(std::min(near.size(), mostNames));
  auto names = llvm::make_second_range(near);
  return {names.begin(), names.end()};
}

} // namespace remx::mxnet
