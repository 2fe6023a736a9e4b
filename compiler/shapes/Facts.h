// What the guards so far imply about extents.
#pragma once

#include "dialects/nn/Expr.h"

#include <map>

namespace remx::shapes {

/// A store of lower bounds with interval arithmetic on top. It is sound but far from complete: what
/// it cannot prove only costs a guard at run time.
class Facts {
public:
  /// An expression that is at least zero exactly when `condition` is, with any outer division
  /// undone: `floordiv(h, 2) - 3` becomes `h - 6`.
  static nn::Expr normalize(nn::Expr condition);

  /// Records that `condition` is at least zero.
  void assume(const nn::Expr &condition);
  /// Whether `condition` is known to be at least zero.
  bool proves(const nn::Expr &condition) const;
  /// Resolves each `min` and `max` whose outcome is known.
  nn::Expr simplify(const nn::Expr &extent) const;

private:
  std::optional<int64_t> lowerBound(const nn::Expr &value) const;
  std::optional<int64_t> lowerBound(const nn::AtomRef &atom) const;

  /// By expression without its constant term.
  std::map<nn::Expr, int64_t> lowerBounds;
};

} // namespace remx::shapes
