#include "dialects/nn/Ranges.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace remx::nn {

bool Ranges::provesNonNegative(const Expr &expr) const {
  // Minima and maxima make the search branch, so it is cut off.
  int budget = 64;
  return prove(expr, budget);
}

/// A loop's body runs only if its extent is positive, so a product of extents is not negative even
/// where, as with `w - 2`, its form does not show it.
bool Ranges::isNonNegativeFactor(const Expr &expr) const {
  return expr.isNonNegative() || llvm::any_of(extents, [&](const auto &range) {
           if (range.second.isConstant())
             return false;
           std::optional<Expr> rest = exactDiv(expr, range.second);
           return rest && isNonNegativeFactor(*rest);
         });
}

/// Replaces one atom at a time by its worst case, until the sign is plain.
bool Ranges::prove(const Expr &expr, int &budget) const {
  if (isNonNegativeFactor(expr) || (!expr.isConstant() && llvm::any_of(extents, [&](auto &range) {
        return (expr - range.second + 1).isNonNegative();
      })))
    return true;
  if (expr.isConstant() || --budget < 0)
    return false;

  for (const Term &term : expr.terms()) {
    if (term.factors.size() != 1 || term.factors[0]->isLeaf())
      continue;
    const Atom &atom = *term.factors[0];
    Expr rest = expr - Expr(term);
    bool positive = term.coefficient > 0;
    if (atom.kind != Atom::FloorDiv) {
      auto holdsFor = [&](const Expr &x) { return prove(rest + x * term.coefficient, budget); };
      return positive == (atom.kind == Atom::Min) ? holdsFor(atom.lhs) && holdsFor(atom.rhs)
                                                  : holdsFor(atom.lhs) || holdsFor(atom.rhs);
    }
    // (a - d + 1) / d <= floordiv(a, d) <= a / d, and an integer above -1 is at least 0.
    if (std::optional<int64_t> d = atom.rhs.asConstant()) {
      Expr worst = positive ? atom.lhs - *d + 1 : atom.lhs;
      return prove(rest * *d + worst * term.coefficient + *d - 1, budget);
    }
  }

  for (const auto &[index, extent] : llvm::reverse(extents)) {
    if (!expr.usesIndex(index))
      continue;
    std::optional<Expr> stride = expr.strideOf(index);
    if (stride && isNonNegativeFactor(*stride))
      return prove(expr.replaceIndex(index, 0), budget);
    return stride && isNonNegativeFactor(-*stride) &&
           prove(expr.replaceIndex(index, extent - 1), budget);
  }
  return false;
}

Expr Ranges::simplifyDivision(const Expr &a, const Expr &b) const {
  auto isBelow = [&](const Expr &x, const Expr &limit) {
    return provesNonNegative(x) && provesNonNegative(limit - 1 - x);
  };
  if (isBelow(a, b))
    return 0;
  // floordiv(g * q + r, g * d) = floordiv(q, d) where 0 <= r < g.
  if (std::optional<int64_t> divisor = b.asConstant())
    for (const Term &candidate : a.terms()) {
      int64_t g = std::gcd(candidate.coefficient, *divisor);
      Expr multiples;
      for (const Term &term : a.terms())
        if (term.coefficient % g == 0)
          multiples += Expr(Term{term.coefficient / g, term.factors});
      if (g > 1 && isBelow(a - multiples * g, g))
        return floorDiv(multiples, *divisor / g);
    }
  return floorDiv(a, b);
}

Expr Ranges::simplifyAtom(const AtomRef &atom) const {
  if (atom->isLeaf()) {
    auto range = extents.find(atom->id);
    bool single = atom->kind == Atom::Index && range != extents.end() && range->second == 1;
    return single ? Expr(0) : Expr(atom);
  }
  // An extent is left as it is, so that it goes on matching the types that hold it.
  bool varies = false;
  Expr(atom).walk([&](const Atom &x) { varies |= x.kind == Atom::Index; });
  if (!varies)
    return Expr(atom);

  Expr a = simplify(atom->lhs);
  Expr b = simplify(atom->rhs);
  if (atom->kind == Atom::FloorDiv) {
    // Rebuilding moves whole multiples out; what stays under the division may then be in range.
    Expr rebuilt = floorDiv(a, b);
    return rebuilt == Expr(atom) ? simplifyDivision(a, b) : simplify(rebuilt);
  }
  if (provesNonNegative(b - a))
    return atom->kind == Atom::Min ? a : b;
  if (provesNonNegative(a - b))
    return atom->kind == Atom::Min ? b : a;
  return apply(atom->kind, a, b);
}

Expr Ranges::simplify(const Expr &expr) const {
  Expr result;
  for (const Term &term : expr.terms()) {
    Expr value = term.coefficient;
    for (const AtomRef &factor : term.factors)
      value *= simplifyAtom(factor);
    result += value;
  }
  return result;
}

std::optional<int64_t> upperBound(const Expr &expr) {
  if (expr.isConstant())
    return expr.constantTerm();
  Expr varying = expr - expr.constantTerm();
  const Atom *atom = varying.asAtom();
  if (!atom || atom->kind != Atom::Min)
    return std::nullopt;
  std::optional<int64_t> bound = upperBound(atom->lhs);
  bound = bound ? bound : upperBound(atom->rhs);
  return bound ? std::optional(*bound + expr.constantTerm()) : std::nullopt;
}

} // namespace remx::nn
