#include "dialects/nn/Expr.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <map>
#include <numeric>

using namespace remx::nn;

namespace {

template <typename T>
int threeWay(const T &a, const T &b) {
  if (a < b)
    return -1;
  return b < a ? 1 : 0;
}

int compareAtoms(const Atom &a, const Atom &b) {
  if (&a == &b)
    return 0;
  if (a.kind != b.kind)
    return threeWay(a.kind, b.kind);
  if (a.kind == Atom::Symbol)
    return a.name.compare(b.name);
  if (a.isLeaf())
    return threeWay(a.id, b.id);
  int order = Expr::compare(a.lhs, b.lhs);
  return order != 0 ? order : Expr::compare(a.rhs, b.rhs);
}

/// Graded lexicographic order, which multiplication preserves, as polynomial division needs.
int compareFactors(const Term &a, const Term &b) {
  if (a.factors.size() != b.factors.size())
    return threeWay(b.factors.size(), a.factors.size());
  for (auto [x, y] : llvm::zip(a.factors, b.factors))
    if (int order = compareAtoms(*x, *y))
      return order;
  return 0;
}

// Coefficients wrap rather than invoke undefined behaviour; shape inference limits real extents.
int64_t wrappingAdd(int64_t a, int64_t b) { return int64_t(uint64_t(a) + uint64_t(b)); }
int64_t wrappingMul(int64_t a, int64_t b) { return int64_t(uint64_t(a) * uint64_t(b)); }

std::optional<Term> divideTerm(const Term &a, const Term &b) {
  if (a.coefficient % b.coefficient != 0)
    return std::nullopt;
  Term quotient{a.coefficient / b.coefficient, a.factors};
  for (const AtomRef &factor : b.factors) {
    auto *found = llvm::find_if(quotient.factors,
                                [&](const AtomRef &x) { return compareAtoms(*x, *factor) == 0; });
    if (found == quotient.factors.end())
      return std::nullopt;
    quotient.factors.erase(found);
  }
  return quotient;
}

Expr makeAtom(Atom atom) { return Expr(std::make_shared<const Atom>(std::move(atom))); }

bool isNonNegativeAtom(const Atom &atom) {
  switch (atom.kind) {
  case Atom::Symbol:
  case Atom::Index:
    return true;
  case Atom::Operand:
    return false;
  case Atom::FloorDiv:
    return atom.lhs.isNonNegative();
  case Atom::Min:
    return atom.lhs.isNonNegative() && atom.rhs.isNonNegative();
  case Atom::Max:
    return atom.lhs.isNonNegative() || atom.rhs.isNonNegative();
  }
  return false;
}

/// Whether a name can be printed bare without reading as an index, an operand or a function.
bool isPlainName(llvm::StringRef name) {
  auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (name.empty() || llvm::isDigit(name[0]) || !llvm::all_of(name, isWordCharacter))
    return false;
  bool numbered = name.size() > 1 && llvm::all_of(name.drop_front(), llvm::isDigit);
  return !(numbered && (name[0] == 'i' || name[0] == 'v')) && name != "floordiv" && name != "min" &&
         name != "max";
}

std::string atomText(const Atom &atom) {
  auto call = [&](const char *name) {
    return name + ("(" + atom.lhs.str() + ", " + atom.rhs.str() + ")");
  };
  switch (atom.kind) {
  case Atom::Symbol: {
    if (isPlainName(atom.name))
      return atom.name;
    std::string escaped;
    llvm::raw_string_ostream stream(escaped);
    llvm::printEscapedString(atom.name, stream);
    return '"' + escaped + '"';
  }
  case Atom::Index:
    return "i" + std::to_string(atom.id);
  case Atom::Operand:
    return "v" + std::to_string(atom.id);
  case Atom::FloorDiv:
    return call("floordiv");
  case Atom::Min:
    return call("min");
  case Atom::Max:
    return call("max");
  }
  return {};
}

Expr floorDivByConstant(const Expr &a, int64_t divisor) {
  // Multiples of the divisor move out of the division, and the constant is reduced to [0, divisor).
  Expr quotient = llvm::divideFloorSigned(a.constantTerm(), divisor);
  Expr rest;
  int64_t common = divisor;
  for (const Term &term : a.terms()) {
    if (term.factors.empty())
      continue;
    if (term.coefficient % divisor == 0) {
      quotient += Expr(Term{term.coefficient / divisor, term.factors});
    } else {
      rest += Expr(term);
      common = std::gcd(common, term.coefficient);
    }
  }
  if (rest == 0)
    return quotient;
  rest = exactDiv(rest, common).value_or(rest);
  int64_t offset = llvm::mod(a.constantTerm(), divisor) / common;
  divisor /= common;
  // floordiv(floordiv(x, c) + k, d) = floordiv(x + k * c, c * d), so strided layers stay shallow.
  if (const Atom *inner = rest.asAtom(); inner && inner->kind == Atom::FloorDiv)
    return quotient + floorDiv(inner->lhs + inner->rhs * offset, inner->rhs * divisor);
  return quotient + makeAtom({.kind = Atom::FloorDiv, .lhs = rest + offset, .rhs = divisor});
}

Expr extremum(Atom::Kind kind, const Expr &a, const Expr &b) {
  if ((b - a).isNonNegative())
    return kind == Atom::Min ? a : b;
  if ((a - b).isNonNegative())
    return kind == Atom::Min ? b : a;
  return makeAtom({.kind = kind, .lhs = std::min(a, b), .rhs = std::max(a, b)});
}

} // namespace

namespace remx::nn {

Expr::Expr(int64_t constant) : Expr(Term{constant, {}}) {}
Expr::Expr(AtomRef atom) : Expr(Term{1, {std::move(atom)}}) {}
Expr::Expr(Term term) {
  if (term.coefficient == 0)
    return;
  auto single = std::make_shared<std::vector<Term>>();
  single->push_back(std::move(term));
  storage = std::move(single);
}

Expr Expr::symbol(llvm::StringRef name) { return makeAtom({Atom::Symbol, name.str()}); }
Expr Expr::index(unsigned id) { return makeAtom({.kind = Atom::Index, .id = id}); }
Expr Expr::operand(unsigned position) { return makeAtom({.kind = Atom::Operand, .id = position}); }

llvm::ArrayRef<Term> Expr::terms() const {
  return storage ? llvm::ArrayRef(*storage) : llvm::ArrayRef<Term>();
}

std::optional<int64_t> Expr::asConstant() const {
  if (terms().empty() || terms().front().factors.empty())
    return constantTerm();
  return std::nullopt;
}

int64_t Expr::constantTerm() const {
  return !terms().empty() && terms().back().factors.empty() ? terms().back().coefficient : 0;
}

const Atom *Expr::asAtom() const {
  bool single =
      terms().size() == 1 && terms()[0].coefficient == 1 && terms()[0].factors.size() == 1;
  return single ? terms()[0].factors[0].get() : nullptr;
}

std::optional<unsigned> Expr::asIndex() const {
  const Atom *atom = asAtom();
  return atom && atom->kind == Atom::Index ? std::optional(atom->id) : std::nullopt;
}

void Expr::walk(llvm::function_ref<void(const Atom &)> visit) const {
  for (const Term &term : terms())
    for (const AtomRef &factor : term.factors) {
      factor->lhs.walk(visit);
      factor->rhs.walk(visit);
      visit(*factor);
    }
}

bool Expr::usesIndex(unsigned id) const {
  bool found = false;
  walk([&](const Atom &atom) { found |= atom.kind == Atom::Index && atom.id == id; });
  return found;
}

Expr Expr::replace(llvm::function_ref<std::optional<Expr>(const Atom &)> replacement) const {
  if (isConstant())
    return *this;
  std::vector<Term> all;
  for (const Term &term : terms()) {
    Expr value = term.coefficient;
    for (const AtomRef &factor : term.factors)
      value *= factor->isLeaf() ? replacement(*factor).value_or(Expr(factor))
                                : apply(factor->kind, factor->lhs.replace(replacement),
                                        factor->rhs.replace(replacement));
    llvm::append_range(all, value.terms());
  }
  return sum(std::move(all));
}

Expr Expr::replaceIndex(unsigned id, const Expr &value) const {
  return replace([&](const Atom &atom) {
    return atom.kind == Atom::Index && atom.id == id ? std::optional(value) : std::nullopt;
  });
}

std::optional<Expr> Expr::strideOf(unsigned id) const {
  Expr stride;
  for (const Term &term : terms()) {
    if (!Expr(term).usesIndex(id))
      continue;
    std::optional<Term> rest = divideTerm(term, index(id).terms()[0]);
    if (!rest || Expr(*rest).usesIndex(id))
      return std::nullopt;
    stride += Expr(*rest);
  }
  return stride;
}

bool Expr::isNonNegative() const {
  return llvm::all_of(terms(), [](const Term &term) {
    return term.coefficient > 0 &&
           llvm::all_of(term.factors, [](const AtomRef &x) { return isNonNegativeAtom(*x); });
  });
}

std::string Expr::str() const {
  std::string text;
  for (const Term &term : terms()) {
    if (term.coefficient < 0)
      text += text.empty() ? "-" : " - ";
    else if (!text.empty())
      text += " + ";
    llvm::SmallVector<std::string> factors;
    if (uint64_t size = llvm::AbsoluteValue(term.coefficient); size != 1 || term.factors.empty())
      factors.push_back(std::to_string(size));
    for (const AtomRef &factor : term.factors)
      factors.push_back(atomText(*factor));
    text += llvm::join(factors, " * ");
  }
  return text.empty() ? "0" : text;
}

Expr Expr::sum(std::vector<Term> terms) {
  llvm::sort(terms, [](const Term &a, const Term &b) { return compareFactors(a, b) < 0; });
  std::vector<Term> merged;
  for (Term &term : terms) {
    if (!merged.empty() && compareFactors(merged.back(), term) == 0)
      merged.back().coefficient = wrappingAdd(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  llvm::erase_if(merged, [](const Term &term) { return term.coefficient == 0; });
  Expr result;
  if (!merged.empty())
    result.storage = std::make_shared<const std::vector<Term>>(std::move(merged));
  return result;
}

Expr operator+(const Expr &a, const Expr &b) {
  if (!a.storage || !b.storage)
    return a.storage ? a : b;
  std::vector<Term> all(*a.storage);
  llvm::append_range(all, b.terms());
  return Expr::sum(std::move(all));
}

Expr operator*(const Expr &a, const Expr &b) {
  if (a.asConstant() == 1 || b.asConstant() == 1)
    return a.asConstant() == 1 ? b : a;
  std::vector<Term> all;
  for (const Term &x : a.terms())
    for (const Term &y : b.terms()) {
      Term &term = all.emplace_back(Term{wrappingMul(x.coefficient, y.coefficient), {}});
      std::ranges::merge(
          x.factors, y.factors, std::back_inserter(term.factors),
          [](const AtomRef &p, const AtomRef &q) { return compareAtoms(*p, *q) < 0; });
    }
  return Expr::sum(std::move(all));
}

int Expr::compare(const Expr &a, const Expr &b) {
  if (a.storage == b.storage)
    return 0;
  for (auto [x, y] : llvm::zip(a.terms(), b.terms())) {
    if (int order = compareFactors(x, y))
      return order;
    if (x.coefficient != y.coefficient)
      return threeWay(x.coefficient, y.coefficient);
  }
  return threeWay(a.terms().size(), b.terms().size());
}

llvm::hash_code hash_value(const Expr &expr) {
  llvm::hash_code hash = 0;
  for (const Term &term : expr.terms()) {
    hash = llvm::hash_combine(hash, term.coefficient);
    for (const AtomRef &x : term.factors)
      hash = llvm::hash_combine(hash, x->kind, x->name, x->id, x->lhs, x->rhs);
  }
  return hash;
}

std::optional<Expr> exactDiv(const Expr &a, const Expr &b) {
  if (b.terms().empty())
    return std::nullopt;
  Expr quotient;
  for (Expr rest = a; !rest.terms().empty();) {
    std::optional<Term> step = divideTerm(rest.terms().front(), b.terms().front());
    if (!step)
      return std::nullopt;
    quotient += Expr(*step);
    rest = rest - Expr(*step) * b;
  }
  return quotient;
}

Expr floorDiv(const Expr &a, const Expr &b) {
  if (std::optional<int64_t> divisor = b.asConstant())
    return *divisor <= 1 ? a : floorDivByConstant(a, *divisor);
  // Group the terms by their loop indices: a group whose coefficient `b` divides moves out whole.
  std::map<Expr, Expr> groups;
  for (const Term &term : a.terms()) {
    Expr varying = 1;
    Expr fixed = term.coefficient;
    for (const AtomRef &factor : term.factors) {
      bool varies = false;
      Expr(factor).walk(
          [&](const Atom &x) { varies |= x.kind == Atom::Index || x.kind == Atom::Operand; });
      (varies ? varying : fixed) *= Expr(factor);
    }
    groups[varying] += fixed;
  }
  Expr quotient;
  Expr rest;
  for (const auto &[varying, fixed] : groups) {
    if (std::optional<Expr> part = exactDiv(fixed, b))
      quotient += *part * varying;
    else
      rest += fixed * varying;
  }
  if (rest == 0)
    return quotient;
  if (const Atom *inner = rest.asAtom(); inner && inner->kind == Atom::FloorDiv)
    return quotient + floorDiv(inner->lhs, inner->rhs * b);
  return quotient + makeAtom({.kind = Atom::FloorDiv, .lhs = rest, .rhs = b});
}

Expr ceilDiv(const Expr &a, const Expr &b) {
  std::optional<Expr> exact = exactDiv(a, b);
  return exact ? *exact : floorDiv(a + b - 1, b);
}

Expr mod(const Expr &a, const Expr &b) { return a - b * floorDiv(a, b); }
Expr min(const Expr &a, const Expr &b) { return extremum(Atom::Min, a, b); }
Expr max(const Expr &a, const Expr &b) { return extremum(Atom::Max, a, b); }

Expr apply(Atom::Kind kind, const Expr &a, const Expr &b) {
  return kind == Atom::FloorDiv ? floorDiv(a, b) : extremum(kind, a, b);
}

Expr product(llvm::ArrayRef<Expr> factors) {
  return std::accumulate(factors.begin(), factors.end(), Expr(1), std::multiplies());
}

Expr dot(llvm::ArrayRef<Expr> a, llvm::ArrayRef<Expr> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Expr());
}

Shape rowMajorStrides(llvm::ArrayRef<Expr> shape) {
  Shape strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(product(shape.drop_front(axis + 1)));
  return strides;
}

Shape delinearize(const Expr &position, llvm::ArrayRef<Expr> shape) {
  Shape indices(shape.size());
  Expr rest = position;
  size_t outermost = 0;
  while (outermost + 1 < shape.size() && shape[outermost] == 1)
    ++outermost;
  for (size_t axis = shape.size(); axis-- > outermost;) {
    indices[axis] = axis == outermost ? rest : mod(rest, shape[axis]);
    rest = floorDiv(rest, shape[axis]);
  }
  return indices;
}

Shape loopIndices(size_t rank) {
  return llvm::map_to_vector<4>(llvm::seq<unsigned>(rank), Expr::index);
}

std::string str(llvm::ArrayRef<Expr> shape) {
  auto extents = llvm::map_range(shape, [](const Expr &extent) { return extent.str(); });
  return "(" + llvm::join(llvm::to_vector(extents), ", ") + ")";
}

} // namespace remx::nn
