// Reasoning about index expressions from the ranges of their loops.
#pragma once

#include "dialects/nn/Expr.h"

#include <map>

namespace remx::nn {

/// A number that the form alone proves `expr` never to exceed.
std::optional<int64_t> upperBound(const Expr &expr);

class Ranges {
public:
  /// Records that 0 <= index < `extent`. The extent may use only symbols and lower-numbered
  /// indices.
  void set(unsigned index, const Expr &extent) { extents[index] = extent; }

  /// True only if `expr` is at least zero all over the ranges. False means "not proven".
  bool provesNonNegative(const Expr &expr) const;

  /// Removes the divisions, minima and maxima that the ranges decide.
  Expr simplify(const Expr &expr) const;

private:
  bool prove(const Expr &expr, int &budget) const;
  bool isNonNegativeFactor(const Expr &expr) const;
  Expr simplifyAtom(const AtomRef &atom) const;
  Expr simplifyDivision(const Expr &a, const Expr &b) const;

  std::map<unsigned, Expr> extents;
};

} // namespace remx::nn
