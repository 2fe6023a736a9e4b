#include "compiler/shapes/Facts.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace remx::shapes {

using nn::Atom;
using nn::Expr;

Expr Facts::normalize(Expr condition) {
  while (!condition.isConstant()) {
    Expr varying = condition - condition.constantTerm();
    int64_t common = 0;
    for (const nn::Term &term : varying.terms())
      common = std::gcd(common, term.coefficient);
    varying = nn::floorDiv(varying, common);
    int64_t offset = llvm::divideFloorSigned(condition.constantTerm(), common);

    bool isNegated = varying.terms().front().coefficient < 0;
    Expr magnitude = isNegated ? -varying : varying;
    const Atom *atom = magnitude.asAtom();
    if (!atom || atom->kind != Atom::FloorDiv || !atom->rhs.isConstant())
      return varying + offset;
    condition =
        isNegated ? atom->rhs * (offset + 1) - 1 - atom->lhs : atom->lhs + atom->rhs * offset;
  }
  return condition;
}

void Facts::assume(const Expr &condition) {
  Expr normal = normalize(condition);
  int64_t bound = -normal.constantTerm();
  int64_t &known = lowerBounds.try_emplace(normal + bound, bound).first->second;
  known = std::max(known, bound);
}

bool Facts::proves(const Expr &condition) const { return lowerBound(normalize(condition)) >= 0; }

Expr Facts::simplify(const Expr &extent) const {
  if (extent.isConstant())
    return extent;
  Expr sum;
  for (const nn::Term &term : extent.terms()) {
    Expr product = term.coefficient;
    for (const nn::AtomRef &atom : term.factors) {
      Expr lhs = simplify(atom->lhs);
      Expr rhs = simplify(atom->rhs);
      bool chooses = atom->kind == Atom::Min || atom->kind == Atom::Max;
      if (chooses && proves(rhs - lhs))
        product *= atom->kind == Atom::Min ? lhs : rhs;
      else if (chooses && proves(lhs - rhs))
        product *= atom->kind == Atom::Min ? rhs : lhs;
      else
        product *= atom->isLeaf() ? Expr(atom) : nn::apply(atom->kind, lhs, rhs);
    }
    sum += product;
  }
  return sum;
}

// An absent bound compares less than any number, so std::min and std::max combine bounds rightly.

std::optional<int64_t> Facts::lowerBound(const Expr &value) const {
  std::optional<int64_t> recorded;
  if (auto found = lowerBounds.find(value - value.constantTerm()); found != lowerBounds.end())
    recorded = found->second + value.constantTerm();
  int64_t sum = 0;
  for (const nn::Term &term : value.terms()) {
    int64_t product = term.coefficient;
    for (const nn::AtomRef &atom : term.factors) {
      int64_t factor = lowerBound(atom).value_or(-1);
      if (product < 0 || factor < 0 || llvm::MulOverflow(product, factor, product) != 0)
        return recorded;
    }
    if (llvm::AddOverflow(sum, product, sum) != 0)
      return recorded;
  }
  return std::max(recorded, std::optional(sum));
}

std::optional<int64_t> Facts::lowerBound(const nn::AtomRef &atom) const {
  if (atom->isLeaf()) {
    auto found = lowerBounds.find(Expr(atom));
    return found == lowerBounds.end() ? 0 : found->second;
  }
  std::optional<int64_t> lhs = lowerBound(atom->lhs);
  if (atom->kind == Atom::Min)
    return std::min(lhs, lowerBound(atom->rhs));
  if (atom->kind == Atom::Max)
    return std::max(lhs, lowerBound(atom->rhs));
  if (std::optional<int64_t> divisor = atom->rhs.asConstant(); lhs && divisor)
    return llvm::divideFloorSigned(*lhs, *divisor);
  return lhs >= 0 ? std::optional(0) : std::nullopt;
}

} // namespace remx::shapes
