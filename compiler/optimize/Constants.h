// Which tensors depend on nothing but weights.
#pragma once

#include "mlir/IR/Block.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace remx {

/// The tensors that `op` takes as operands or reads in its body, in order of first use.
llvm::SetVector<mlir::Value> tensorsUsedBy(mlir::Operation *op);

/// The tensors of `program` that `nn-fold-constants` can compute.
llvm::DenseSet<mlir::Value> findConstants(mlir::Block &program);

} // namespace remx
