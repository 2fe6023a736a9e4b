#include "frontends/jit/Signature.h"

#include <fmt/format.h>

namespace remx::jit {

Signature::Signature(std::vector<nn::Shape> shapes, Hints hints, std::vector<size_t> sparse)
    : inputShapes(std::move(shapes)), typicalValues(std::move(hints)), sparse(std::move(sparse)) {
  std::map<nn::Expr, int64_t> symbols;
  for (const nn::Shape &shape : inputShapes) {
    auto &pattern = patterns.emplace_back();
    for (const nn::Expr &extent : shape) {
      auto constant = extent.asConstant();
      pattern.push_back(constant ? *constant
                                 : ~symbols.try_emplace(extent, symbols.size()).first->second);
    }
  }
  symbolCount = symbols.size();
}

Signature Signature::of(std::span<const remx_input> inputs) {
  std::vector<nn::Shape> shapes;
  std::vector<size_t> sparse;
  for (const remx_input &input : inputs) {
    if (input.row_starts)
      sparse.push_back(shapes.size());
    shapes.emplace_back(input.shape, input.shape + input.rank);
  }
  return {std::move(shapes), {}, std::move(sparse)};
}

bool Signature::hasFormsOf(std::span<const remx_input> inputs) const {
  return std::ranges::equal(patterns, inputs, [&](const auto &pattern, const remx_input &input) {
    return std::ssize(pattern) == input.rank &&
           llvm::is_contained(sparse, size_t(&input - inputs.data())) == !!input.row_starts;
  });
}

bool Signature::admits(std::span<const remx_input> inputs) const {
  if (!hasFormsOf(inputs))
    return false;
  constexpr int64_t unbound = -1;
  llvm::SmallVector<int64_t, 8> values(symbolCount, unbound);
  for (auto [pattern, input] : llvm::zip(patterns, inputs)) {
    for (auto [axis, code] : llvm::enumerate(pattern)) {
      if (code < 0 && values[~code] == unbound)
        values[~code] = input.shape[axis];
      if (input.shape[axis] != (code < 0 ? values[~code] : code))
        return false;
    }
  }
  return true;
}

Signature Signature::widenedFor(std::span<const remx_input> inputs) const {
  // Extents of different inputs that changed alike, such as their batch sizes, share a symbol. Two
  // of one input never do: that an image was square twice says little about the next.
  using Change = std::pair<int64_t, int64_t>;
  std::map<std::pair<Change, int>, std::string> symbols;
  std::vector<nn::Shape> shapes;
  Hints hints;
  for (auto [pattern, input] : llvm::zip(patterns, inputs)) {
    nn::Shape &shape = shapes.emplace_back();
    std::map<Change, int> occurrences;
    for (auto [axis, code] : llvm::enumerate(pattern)) {
      int64_t extent = input.shape[axis];
      if (code == extent) {
        shape.push_back(extent);
        continue;
      }
      Change change{code, extent};
      std::string fresh = fmt::format("d{}", symbols.size());
      const std::string &name =
          symbols.try_emplace({change, occurrences[change]++}, fresh).first->second;
      shape.push_back(nn::Expr::symbol(name));
      hints[name] = extent;
    }
  }
  return {std::move(shapes), std::move(hints), sparse};
}

} // namespace remx::jit
