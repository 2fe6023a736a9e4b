#include "dialects/mx/Contraction.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace remx::mx {
namespace {

/// A letter is its own label, and those of the axes under an ellipsis follow.
constexpr unsigned firstUnnamed = 128;

/// The subscripts of one tensor.
struct Subscripts {
  explicit Subscripts(StringRef text) : hasEllipsis(text.contains("...")) {
    std::tie(before, after) = text.split("...");
  }

  std::string letters() const { return (before + after).str(); }

  /// With so many `unnamed` axes under the ellipsis, which line up at the last.
  Labels labels(size_t unnamed) const {
    Labels all(before.bytes());
    for (size_t left = unnamed; left-- > 0;)
      all.push_back(firstUnnamed + left);
    llvm::append_range(all, after.bytes());
    return all;
  }

  StringRef before, after;
  bool hasEllipsis;
};

/// Without blanks, and with the result spelled out: the letters that occur once, in order.
std::string complete(StringRef equation) {
  std::string text = equation.str();
  std::erase(text, ' ');
  if (StringRef(text).contains("->"))
    return text;
  std::string result = "->...";
  for (char letter = 'A'; letter <= 'z'; ++letter)
    if (llvm::count(text, letter) == 1)
      result += letter;
  return text + result;
}

std::optional<Contraction> labelEquation(StringRef equation, ArrayRef<size_t> ranks) {
  std::string text = complete(equation);
  auto [left, right] = StringRef(text).split("->");
  Contraction contraction;
  size_t mostUnnamed = 0;
  for (auto [own, rank] : llvm::zip(llvm::to_vector(llvm::split(left, ',')), ranks)) {
    Subscripts factor(own);
    size_t named = factor.letters().size();
    if (rank < named || (rank > named && !factor.hasEllipsis))
      return std::nullopt;
    contraction.factors.push_back(factor.labels(rank - named));
    mostUnnamed = std::max(mostUnnamed, rank - named);
  }
  Subscripts result(right);
  if (mostUnnamed > 0 && !result.hasEllipsis)
    return std::nullopt;
  for (unsigned label : result.labels(mostUnnamed))
    contraction.result.push_back({label});
  return contraction;
}

} // namespace

SmallVector<Step> planSteps(const Contraction &contraction) {
  ArrayRef<Labels> factors = contraction.factors;
  auto waiting = llvm::to_vector(llvm::seq<size_t>(1, factors.size()));
  llvm::SmallSetVector<unsigned, 8> kept(llvm::from_range, factors.front());
  SmallVector<Step> steps;
  while (!waiting.empty()) {
    auto *sharing = llvm::find_if(waiting, [&](size_t other) {
      return llvm::any_of(factors[other], [&](unsigned label) { return kept.contains(label); });
    });
    size_t next = sharing == waiting.end() ? waiting.front() : *sharing;
    llvm::erase(waiting, next);
    kept.insert_range(factors[next]);
    kept.remove_if([&](unsigned label) {
      auto has = [&](const Labels &own) { return llvm::is_contained(own, label); };
      return llvm::none_of(contraction.result, has) &&
             llvm::none_of(waiting, [&](size_t other) { return has(factors[other]); });
    });
    steps.push_back({next, llvm::to_vector<4>(kept)});
  }
  return steps;
}

bool isEquation(StringRef equation, size_t factors) {
  std::string text = complete(equation);
  auto [left, right] = StringRef(text).split("->");
  auto isPlain = [](StringRef own) {
    return llvm::all_of(Subscripts(own).letters(), llvm::isAlpha);
  };
  auto isNamedOnce = [&](char letter) { return right.count(letter) == 1 && left.contains(letter); };
  return left.count(',') + 1 == factors && llvm::all_of(llvm::split(left, ','), isPlain) &&
         isPlain(right) && llvm::all_of(Subscripts(right).letters(), isNamedOnce);
}

std::optional<Contraction> labelAxes(ContractOp op, ArrayRef<size_t> ranks) {
  if (op.getKind() == ContractionKind::Einsum)
    return labelEquation(*op.getEquation(), ranks);
  Labels lhs = llvm::to_vector<4>(llvm::seq<unsigned>(ranks[0]));
  Labels rhs = llvm::to_vector<4>(llvm::seq<unsigned>(ranks[0], ranks[0] + ranks[1]));
  SmallVector<Labels> result;
  if (op.getKind() == ContractionKind::Kron) {
    result.resize(std::max(ranks[0], ranks[1]));
    for (const Labels *factor : {&lhs, &rhs})
      for (auto [merged, label] : llvm::zip(llvm::reverse(result), llvm::reverse(*factor)))
        merged.push_back(label);
  } else {
    for (size_t pair = 0; pair < op.getLhsAxes()->size(); ++pair)
      rhs[wrapAxis((*op.getRhsAxes())[pair], ranks[1])] =
          wrapAxis((*op.getLhsAxes())[pair], ranks[0]);
    for (unsigned label : llvm::concat<unsigned>(lhs, rhs))
      if (llvm::is_contained(lhs, label) != llvm::is_contained(rhs, label))
        result.push_back({label});
  }
  return Contraction{{lhs, rhs}, result};
}

} // namespace remx::mx
