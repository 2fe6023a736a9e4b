#include "dialects/nn/Bodies.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx::nn {

Shape exprsOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, Shape>(op)
      .Case([](ReadOp read) { return Shape(read.getIndices()); })
      .Case([](WhenOp when) { return Shape(when.getConditions()); })
      .Case([](IndexOp index) { return Shape{index.getValue()}; })
      .Case([](ReduceOp reduce) { return Shape{reduce.getBegin(), reduce.getEnd()}; })
      .Default(Shape());
}

void mapExprs(Operation *op, llvm::function_ref<Expr(const Expr &)> rewrite) {
  Shape exprs = llvm::map_to_vector<4>(exprsOf(op), rewrite);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ReadOp read) { read.setIndices(exprs); })
      .Case([&](WhenOp when) { when.setConditions(exprs); })
      .Case([&](IndexOp index) { index.setValue(exprs[0]); })
      .Case([&](ReduceOp reduce) {
        reduce.setBegin(exprs[0]);
        reduce.setEnd(exprs[1]);
      });
}

Expr substitute(const Expr &expr, ArrayRef<Expr> indices) {
  return expr.replace([&](const Atom &atom) {
    bool replaced = atom.kind == Atom::Index && atom.id < indices.size();
    return replaced ? std::optional(indices[atom.id]) : std::nullopt;
  });
}

unsigned indexCount(ComputeOp compute) {
  auto count = unsigned(compute.getType().getRank());
  compute.walk([&](ReduceOp reduce) { count = std::max(count, reduce.getId() + 1); });
  return count;
}

SmallVector<ReadOp> readsOf(ComputeOp compute) {
  SmallVector<ReadOp> reads;
  compute.walk([&](ReadOp read) { reads.push_back(read); });
  return reads;
}

ReadOp soleRead(ComputeOp compute) {
  return llvm::hasNItems(*compute.getBody(), 2) ? dyn_cast<ReadOp>(compute.getBody()->front())
                                                : ReadOp();
}

bool hasReduction(ComputeOp compute) {
  return compute.walk([](ReduceOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

bool isIdentity(ReadOp read) {
  auto compute = dyn_cast<ComputeOp>(read->getParentOp());
  Shape shape = shapeOf(read.getTensor());
  if (!compute || shape != shapeOf(compute.getResult()))
    return false;
  return llvm::all_of(llvm::enumerate(read.getIndices()), [&](const auto &index) {
    return shape[index.index()] == 1 || index.value().asIndex() == index.index();
  });
}

Operation *tensorOpOf(Operation *user) {
  auto compute = user->getParentOfType<ComputeOp>();
  return compute ? compute : user;
}

} // namespace remx::nn
