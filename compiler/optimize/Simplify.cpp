#include "compiler/optimize/Simplify.h"

#include "compiler/Passes.h"
#include "compiler/optimize/Equivalence.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Ranges.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Expr;

class IndexSimplifier {
public:
  explicit IndexSimplifier(nn::ComputeOp compute)
      : renamed(nn::loopIndices(nn::indexCount(compute))), nextIndex(compute.getType().getRank()) {}

  void simplify(Block &block, const nn::Ranges &ranges) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      nn::mapExprs(&op, [&](const Expr &x) { return ranges.simplify(nn::substitute(x, renamed)); });
      if (auto reduce = dyn_cast<nn::ReduceOp>(op))
        simplifyReduce(reduce, ranges);
      else if (auto when = dyn_cast<nn::WhenOp>(op))
        simplifyWhen(when, ranges);
    }
  }

private:
  static void replaceByBody(Operation *op) {
    Block &body = op->getRegion(0).front();
    op->replaceAllUsesWith(body.getTerminator()->getOperands());
    op->getBlock()->getOperations().splice(op->getIterator(), body.getOperations(), body.begin(),
                                           body.getTerminator()->getIterator());
    op->erase();
  }

  void simplifyReduce(nn::ReduceOp reduce, nn::Ranges ranges) {
    if (reduce.getEnd() - reduce.getBegin() == 1 &&
        reduce.getCombiner() != nn::Combiner::MaxNumber) {
      renamed[reduce.getId()] = reduce.getBegin();
      simplify(*reduce.getBody(), ranges);
      replaceByBody(reduce);
      return;
    }
    renamed[reduce.getId()] = Expr::index(nextIndex);
    reduce.setId(nextIndex++);
    ranges.set(reduce.getId(), reduce.getEnd());
    simplify(*reduce.getBody(), ranges);
  }

  void simplifyWhen(nn::WhenOp when, const nn::Ranges &ranges) {
    nn::Shape open(when.getConditions());
    if (llvm::any_of(open, [&](const Expr &x) { return ranges.provesNonNegative(-x - 1); })) {
      when.replaceAllUsesWith(when.getOtherwise());
      when.erase();
      return;
    }
    llvm::erase_if(open, [&](const Expr &x) { return ranges.provesNonNegative(x); });
    when.setConditions(open);
    simplify(*when.getBody(), ranges);
    if (open.empty())
      replaceByBody(when);
  }

  nn::Shape renamed;
  unsigned nextIndex;
};

/// Works out the scales of quantised tensors, which come as arithmetic on numbers.
void foldNumbers(nn::ComputeOp compute) {
  compute.walk([](Operation *op) {
    ValueRange deciding =
        op->getOperands().take_front(isa<arith::SelectOp>(op) ? 1 : op->getNumOperands());
    if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp, arith::NegFOp,
             arith::MinimumFOp, arith::MaximumFOp, arith::CmpFOp, arith::CmpIOp, arith::ExtUIOp,
             arith::TruncIOp, arith::SelectOp, math::AbsFOp>(op) ||
        !llvm::all_of(deciding, [](Value x) { return x.getDefiningOp<arith::ConstantOp>(); }))
      return;
    SmallVector<Value> results;
    if (succeeded(OpBuilder(op).tryFold(op, results)) && !results.empty())
      op->replaceAllUsesWith(results);
  });
}

/// The tensor that `compute` copies unchanged, if no layout is asked of the copy.
Value copiedTensor(nn::ComputeOp compute) {
  nn::ReadOp read = nn::soleRead(compute);
  bool isCopy = read && !compute.getOrder() && nn::isIdentity(read) &&
                read.getTensor().getType() == compute.getType();
  return isCopy ? read.getTensor() : Value();
}

struct SimplifyPass : impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    Block &program = getOperation().front();
    eraseDeadOps(program);
    DenseSet<Operation *, EquivalentOps> seen;
    for (Operation &op : llvm::make_early_inc_range(program)) {
      if (auto compute = dyn_cast<nn::ComputeOp>(op)) {
        simplifyBody(compute);
        if (Value source = copiedTensor(compute)) {
          compute.replaceAllUsesWith(source);
          continue;
        }
      }
      if (isMemoryEffectFree(&op))
        if (auto [first, isNew] = seen.insert(&op); !isNew)
          op.replaceAllUsesWith(*first);
    }
    eraseDeadOps(program);
  }
};

} // namespace

void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op))
      op.erase();
    else
      for (Region &region : op.getRegions())
        eraseDeadOps(region.front());
  }
}

void simplifyBody(nn::ComputeOp compute) {
  nn::Ranges ranges;
  for (auto [axis, extent] : llvm::enumerate(nn::shapeOf(compute.getResult())))
    ranges.set(axis, extent);
  IndexSimplifier(compute).simplify(*compute.getBody(), ranges);
  foldNumbers(compute);

  IRRewriter rewriter(compute.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, compute);
  eraseDeadOps(*compute.getBody());
}

} // namespace remx
