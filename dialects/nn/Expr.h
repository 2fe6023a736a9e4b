// Integer expressions for tensor extents and element indices.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace remx::nn {

struct Atom;
using AtomRef = std::shared_ptr<const Atom>;

/// A coefficient times a sorted product of atoms.
struct Term {
  int64_t coefficient = 0;
  llvm::SmallVector<AtomRef, 2> factors;
};

/// A polynomial over atoms, kept in a canonical form so that `==` finds most equalities. There is
/// no remainder atom: `a mod b` is `a - b * floordiv(a, b)`, so the divisions that a reshape
/// introduces cancel by themselves when its indices are multiplied by dense strides.
class Expr {
public:
  Expr() = default;
  Expr(int64_t constant); // NOLINT(google-explicit-constructor): numbers read as expressions.
  explicit Expr(AtomRef atom);
  explicit Expr(Term term);

  /// A named dimension, which is never negative.
  static Expr symbol(llvm::StringRef name);
  /// The counter of a loop, which is never negative. Printed as `i0`, `i1`, ...
  static Expr index(unsigned id);
  /// The value of an op's operand, for indices that come from data. Printed as `v0`, `v1`, ...
  static Expr operand(unsigned position);

  /// In descending graded order, so a constant term is last. Zero has none.
  llvm::ArrayRef<Term> terms() const;
  std::optional<int64_t> asConstant() const;
  bool isConstant() const { return asConstant().has_value(); }
  int64_t constantTerm() const;
  /// The atom, if the expression is exactly one.
  const Atom *asAtom() const;
  std::optional<unsigned> asIndex() const;

  /// Visits every atom, inner ones first.
  void walk(llvm::function_ref<void(const Atom &)> visit) const;
  bool usesIndex(unsigned id) const;
  /// Replaces each symbol, index and operand for which `replacement` returns a value.
  Expr replace(llvm::function_ref<std::optional<Expr>(const Atom &)> replacement) const;
  Expr replaceIndex(unsigned id, const Expr &value) const;
  /// How much the value grows with each step of index `id`, if that is the same for all steps.
  std::optional<Expr> strideOf(unsigned id) const;
  /// True if the form alone proves it.
  bool isNonNegative() const;

  std::string str() const;

  friend Expr operator+(const Expr &, const Expr &);
  friend Expr operator*(const Expr &, const Expr &);
  friend Expr operator-(const Expr &a) { return a * -1; }
  friend Expr operator-(const Expr &a, const Expr &b) { return a + -b; }
  Expr &operator+=(const Expr &other) { return *this = *this + other; }
  Expr &operator*=(const Expr &other) { return *this = *this * other; }
  friend bool operator==(const Expr &a, const Expr &b) { return compare(a, b) == 0; }
  friend bool operator<(const Expr &a, const Expr &b) { return compare(a, b) < 0; }
  friend llvm::hash_code hash_value(const Expr &); // NOLINT(readability-identifier-naming)

  /// An arbitrary total order that is the same in every process.
  static int compare(const Expr &a, const Expr &b);

private:
  static Expr sum(std::vector<Term> terms);
  std::shared_ptr<const std::vector<Term>> storage;
};

/// What a polynomial cannot express.
struct Atom {
  enum Kind : uint8_t { Symbol, Index, Operand, FloorDiv, Min, Max };
  Kind kind = Symbol;
  std::string name; // Symbol
  unsigned id = 0;  // Index, Operand
  Expr lhs, rhs;    // FloorDiv, Min, Max

  bool isLeaf() const { return kind < FloorDiv; }
};

using Shape = llvm::SmallVector<Expr, 4>;

inline llvm::hash_code hash_value(const Shape &shape) { // NOLINT(readability-identifier-naming)
  return llvm::hash_combine_range(shape);
}

/// Divisors are taken to be positive. One that is zero at run time acts as 1.
Expr floorDiv(const Expr &a, const Expr &b);
Expr ceilDiv(const Expr &a, const Expr &b);
Expr mod(const Expr &a, const Expr &b);
Expr min(const Expr &a, const Expr &b);
Expr max(const Expr &a, const Expr &b);
/// Builds the atom of a FloorDiv, Min or Max kind, or what it simplifies to.
Expr apply(Atom::Kind kind, const Expr &a, const Expr &b);
/// `a / b`, if `b` divides `a` as a polynomial.
std::optional<Expr> exactDiv(const Expr &a, const Expr &b);
Expr product(llvm::ArrayRef<Expr> factors);
Expr dot(llvm::ArrayRef<Expr> a, llvm::ArrayRef<Expr> b);

/// The strides of a dense row-major array.
Shape rowMajorStrides(llvm::ArrayRef<Expr> shape);
/// The indices of element number `position` of a row-major array.
Shape delinearize(const Expr &position, llvm::ArrayRef<Expr> shape);
/// `i0`, `i1`, ... up to `rank`.
Shape loopIndices(size_t rank);
/// "(1, 3, h, w)", as MXNet prints shapes.
std::string str(llvm::ArrayRef<Expr> shape);

} // namespace remx::nn
