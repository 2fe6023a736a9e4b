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
    if (!isa<nn::ConstantOp, nn::ComputeOp, nn::ConcatOp, nn::RoutineOp>(op) ||
        op.getNumResults() != 1 || !cast<TensorType>(op.getResult(0).getType()).hasStaticShape())
      continue;
    bool usesSymbol = false;
    auto check = [&](const nn::Expr &expr) {
      expr.walk([&](const nn::Atom &atom) { usesSymbol |= atom.kind == nn::Atom::Symbol; });
    };
    op.walk([&](Operation *nested) { llvm::for_each(nn::exprsOf(nested), check); });
    if (isa<nn::RoutineOp>(op))
      op.getAttrDictionary().walk([&](nn::ExprAttr number) { check(number.getValue()); });
    if (!usesSymbol &&
        llvm::all_of(tensorsUsedBy(&op), [&](Value x) { return constants.contains(x); }))
      constants.insert(op.getResult(0));
  }
  return constants;
}

} // namespace remx
