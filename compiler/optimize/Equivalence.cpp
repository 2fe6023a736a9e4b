#include "compiler/optimize/Equivalence.h"

#include "mlir/IR/OperationSupport.h"

using namespace mlir;

namespace remx {

unsigned EquivalentOps::getHashValue(Operation *op) {
  auto hashOutsideValue = [&](Value value) {
    bool inside = op->isAncestor(value.getParentBlock()->getParentOp());
    return inside ? llvm::hash_code(0) : hash_value(value);
  };
  llvm::hash_code hash = 0;
  op->walk([&](Operation *nested) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(nested, hashOutsideValue,
                                                OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

bool EquivalentOps::isEqual(Operation *a, Operation *b) {
  auto isMarker = [](Operation *op) { return op == getEmptyKey() || op == getTombstoneKey(); };
  if (a == b || isMarker(a) || isMarker(b))
    return a == b;
  return OperationEquivalence::isEquivalentTo(a, b, OperationEquivalence::IgnoreLocations);
}

} // namespace remx
