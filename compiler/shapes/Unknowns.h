// Extents that flow backwards, from consumers to the ops that leave them open.
#pragma once

#include "dialects/nn/Expr.h"

namespace remx::shapes {

/// An unknown is a variable that flows forwards through the shape rules like any other extent,
/// until an equality pins it down. No rule needs a backward form. Extents never mention loop
/// indices, so those serve as the variables.
class Unknowns {
public:
  nn::Expr create();

  static bool occurIn(const nn::Expr &extent);
  /// Replaces the unknowns that have been solved.
  nn::Expr resolve(nn::Expr extent) const;
  /// Solves `difference` = 0 for one of its unknowns, if it is linear in them.
  void solve(nn::Expr difference);

private:
  std::vector<std::optional<nn::Expr>> solutions;
};

} // namespace remx::shapes
