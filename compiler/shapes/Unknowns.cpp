#include "compiler/shapes/Unknowns.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace remx::shapes {

using nn::Atom;
using nn::Expr;

namespace {

llvm::SmallVector<unsigned> unknownsIn(const Expr &extent) {
  llvm::SetVector<unsigned, llvm::SmallVector<unsigned>> ids;
  extent.walk([&](const Atom &atom) {
    if (atom.kind == Atom::Index)
      ids.insert(atom.id);
  });
  return ids.takeVector();
}

} // namespace

Expr Unknowns::create() {
  solutions.emplace_back();
  return Expr::index(solutions.size() - 1);
}

bool Unknowns::occurIn(const Expr &extent) { return !unknownsIn(extent).empty(); }

Expr Unknowns::resolve(Expr extent) const {
  // A solution may mention unknowns that were solved after it.
  while (llvm::any_of(unknownsIn(extent), [&](unsigned id) { return solutions[id].has_value(); }))
    extent = extent.replace([&](const Atom &atom) {
      return atom.kind == Atom::Index ? solutions[atom.id] : std::nullopt;
    });
  return extent;
}

void Unknowns::solve(Expr difference) {
  difference = resolve(difference);
  llvm::SmallVector<unsigned> ids = unknownsIn(difference);
  // MXNet shares what is left of an RNN's parameter vector evenly among its unknown parts.
  auto strideOf = [&](unsigned id) { return difference.strideOf(id); };
  if (ids.size() > 1 && strideOf(ids[0]) && llvm::all_equal(llvm::map_to_vector(ids, strideOf))) {
    for (unsigned id : llvm::drop_begin(ids))
      solutions[id] = Expr::index(ids[0]);
    difference = resolve(difference);
    ids.truncate(1);
  }
  // The newest unknown yields to older ones, which keeps chains of solutions short.
  for (unsigned id : llvm::reverse(ids)) {
    std::optional<Expr> stride = strideOf(id);
    if (stride && (solutions[id] = nn::exactDiv(-difference.replaceIndex(id, 0), *stride)))
      return;
  }
}

} // namespace remx::shapes
