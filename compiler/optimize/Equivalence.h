// Structural equality of ops with bodies, for hash tables.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMapInfo.h"

namespace remx {

/// Two ops are equal if they compute the same from the same values. Unlike MLIR's own hash, this
/// one looks inside bodies, where an `nn.compute` keeps all that sets it apart.
struct EquivalentOps : llvm::DenseMapInfo<mlir::Operation *> {
  static unsigned getHashValue(mlir::Operation *op);
  static bool isEqual(mlir::Operation *a, mlir::Operation *b);
};

} // namespace remx
