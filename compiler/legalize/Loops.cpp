#include "compiler/legalize/Loops.h"

#include "compiler/optimize/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// A function that still reads its caller's tensors directly.
func::FuncOp defineOpen(Builder &b, StringRef name, TypeRange arguments, BodyFn body) {
  Operation *caller = b.getBlock()->getParentOp();
  auto function = func::FuncOp::create(b.getLoc(), name, b.getFunctionType(arguments, {}));
  function.setPrivate();
  SymbolTable(caller->getParentOp()).insert(function);
  if (Attribute hints = caller->getAttr(nn::hintsAttrName))
    function->setAttr(nn::hintsAttrName, hints);
  Builder inner = Builder::atBlockEnd(b.getLoc(), function.addEntryBlock());
  inner.create<func::ReturnOp>(body(inner, function.getArguments()));
  return function;
}

Value cloneConstant(OpBuilder &builder, Value constant, IRMapping &clones) {
  if (!clones.contains(constant)) {
    for (Value source : tensorsUsedBy(constant.getDefiningOp()))
      cloneConstant(builder, source, clones);
    builder.clone(*constant.getDefiningOp(), clones);
  }
  return clones.lookup(constant);
}

/// Cuts `functions` loose from their caller. Each gains the same arguments; returns what to pass.
Values close(Builder &b, ArrayRef<func::FuncOp> functions) {
  DenseSet<Value> constants = findConstants(*b.getBlock());
  SetVector<Value> captures;
  for (func::FuncOp function : functions) {
    auto top = OpBuilder::atBlockBegin(&function.front());
    IRMapping clones;
    for (Value tensor : tensorsUsedBy(function)) {
      if (constants.contains(tensor))
        replaceAllUsesInRegionWith(tensor, cloneConstant(top, tensor, clones), function.getBody());
      else if (tensor.getParentBlock() == b.getBlock())
        captures.insert(tensor);
    }
  }
  for (func::FuncOp function : functions) {
    Block &body = function.front();
    for (Value tensor : captures)
      replaceAllUsesInRegionWith(tensor, body.addArgument(tensor.getType(), b.getLoc()),
                                 function.getBody());
    function.setType(
        b.getFunctionType(body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
  }
  return Values(captures.getArrayRef());
}

Type withShape(Type tensor, Indices shape) {
  return nn::tensorType(shape, getElementTypeOrSelf(tensor));
}

} // namespace

Values loop(Builder &b, const Expr &rounds, ValueRange sequences, ValueRange states, BodyFn body,
            BodyFn condition) {
  SmallVector<Type> arguments;
  for (Type sequence : sequences.getTypes())
    arguments.push_back(withShape(sequence, eraseAt(shapeOf(sequence), 0)));
  llvm::append_range(arguments, states.getTypes());
  SmallVector<func::FuncOp> functions{defineOpen(b, "step", arguments, body)};
  if (condition)
    functions.push_back(defineOpen(b, "condition", arguments, condition));
  Values captures = close(b, functions);

  SmallVector<Type> results;
  for (Type output : functions.front().getResultTypes().drop_back(states.size()))
    results.push_back(withShape(output, insertAt(shapeOf(output), 0, rounds)));
  llvm::append_range(results, states.getTypes());
  return b
      .create<nn::LoopOp>(results, functions.front().getSymName(),
                          condition ? SymbolRefAttr::get(functions.back()) : FlatSymbolRefAttr(),
                          rounds, sequences, states, captures)
      .getResults();
}

Values branch(Builder &b, Value flag, BodyFn whenTrue, BodyFn whenFalse) {
  func::FuncOp first = defineOpen(b, "then", {}, whenTrue);
  func::FuncOp second = defineOpen(b, "else", {}, whenFalse);
  Values captures = close(b, {first, second});
  return b
      .create<nn::BranchOp>(first.getResultTypes(), flag, first.getSymName(), second.getSymName(),
                            captures)
      .getResults();
}

} // namespace remx::legalize
