#include "compiler/optimize/Constants.h"

#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx {

SetVector<Value> tensorsUsedBy(Operation *op) {
  SetVector<Value> tensors;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (isa<TensorType>(operand.getType()))
        tensors.insert(operand);
  });
  return tensors;
}

DenseSet<Value> findConstants(Block &program) {
  DenseSet<Value> constants;
  for (Operation &op : program) {
    if (!isa<nn::ConstantOp, nn::ComputeOp, nn::ConcatOp>(op) ||
        !cast<TensorType>(op.getResult(0).getType()).hasStaticShape())
      continue;
    bool usesSymbol = false;
    op.walk([&](Operation *nested) {
      for (const nn::Expr &expr : nn::exprsOf(nested))
        expr.walk([&](const nn::Atom &atom) { usesSymbol |= atom.kind == nn::Atom::Symbol; });
    });
    if (!usesSymbol &&
        llvm::all_of(tensorsUsedBy(&op), [&](Value x) { return constants.contains(x); }))
      constants.insert(op.getResult(0));
  }
  return constants;
}

} // namespace remx
