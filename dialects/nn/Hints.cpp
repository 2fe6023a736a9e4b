#include "dialects/nn/Hints.h"

using namespace mlir;

namespace remx::nn {

Hints::Hints(Operation *op) {
  for (; op && !values; op = op->getParentOp())
    values = op->getAttrOfType<DictionaryAttr>(hintsAttrName);
}

int64_t Hints::operator()(const Expr &expr) const {
  constexpr int64_t withoutHint = 64;
  return expr
      .replace([&](const Atom &atom) -> Expr {
        if (atom.kind != Atom::Symbol)
          return 0;
        auto hint = values ? values.getAs<IntegerAttr>(atom.name) : IntegerAttr();
        return hint ? hint.getInt() : withoutHint;
      })
      .constantTerm();
}

} // namespace remx::nn
