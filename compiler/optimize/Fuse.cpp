// Fusion is inlining: a read of a compute's result becomes that compute's body, at the read's
// indices. Producers are visited last to first, so each sees its readers in their final form and
// can count exactly how often it would be evaluated. The choice is greedy, and looks at arithmetic
// alone: it never repeats work in order to save a trip through memory.
#include "compiler/Passes.h"
#include "compiler/optimize/Simplify.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Hints.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_FUSEPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::ComputeOp;
using nn::Expr;
using nn::ReadOp;

/// Keeps what LLVM is handed small, however long a chain of operators is.
constexpr int64_t maxBodyOps = 256;

int64_t countOps(Operation *op) {
  int64_t count = 0;
  op->walk([&](Operation *) { ++count; });
  return count;
}

ComputeOp readerOf(ReadOp read) { return read->getParentOfType<ComputeOp>(); }

void inlineAt(ReadOp read, ComputeOp producer) {
  ComputeOp reader = readerOf(read);
  nn::Shape indices(read.getIndices());
  for (unsigned fresh = nn::indexCount(reader), count = nn::indexCount(producer);
       indices.size() < count;)
    indices.push_back(Expr::index(fresh++));

  OpBuilder builder(read);
  IRMapping mapping;
  for (Operation &op : producer.getBody()->without_terminator())
    builder.clone(op, mapping)->walk([&](Operation *nested) {
      nn::mapExprs(nested, [&](const Expr &x) { return nn::substitute(x, indices); });
      if (auto reduce = dyn_cast<nn::ReduceOp>(nested))
        reduce.setId(indices[reduce.getId()].asAtom()->id);
    });
  read.replaceAllUsesWith(mapping.lookup(producer.getYielded()));
  read.erase();
  reader->setLoc(builder.getFusedLoc({producer.getLoc(), reader.getLoc()}));
}

/// The axes of `reader` that the expressions in and under `op` use.
llvm::SmallBitVector axesUsedBy(Operation *op, ComputeOp reader) {
  llvm::SmallBitVector axes(reader.getType().getRank());
  op->walk([&](Operation *nested) {
    for (const Expr &expr : nn::exprsOf(nested))
      for (unsigned axis = 0; axis < axes.size(); ++axis)
        if (expr.usesIndex(axis))
          axes.set(axis);
  });
  return axes;
}

/// The computes that lead, element for element, from a convolution or matmul: its likely epilogue.
DenseSet<Operation *> findEpilogueChains(Block &program) {
  DenseSet<Operation *> chains;
  for (ComputeOp compute : program.getOps<ComputeOp>()) {
    auto continuesChain = [&](ReadOp read) {
      Operation *source = read.getTensor().getDefiningOp();
      return (isa_and_present<nn::ConvOp, nn::MatmulOp>(source) || chains.contains(source)) &&
             nn::isIdentity(read);
    };
    if (!nn::hasReduction(compute) && llvm::any_of(nn::readsOf(compute), continuesChain))
      chains.insert(compute);
  }
  return chains;
}

class Fuser {
public:
  explicit Fuser(func::FuncOp function)
      : hints(function), epilogues(findEpilogueChains(function.front())) {}

  void visit(ComputeOp producer) {
    if (producer.getOrder())
      return;
    llvm::SmallSetVector<ComputeOp, 4> readers;
    SmallVector<ReadOp> reads;
    for (Operation *user : producer->getUsers())
      if (auto read = dyn_cast<ReadOp>(user);
          read && read.getGathered().empty() && llvm::all_of(read.getIndices(), isCompact)) {
        reads.push_back(read);
        readers.insert(readerOf(read));
      }
    if (!isFree(producer) &&
        !(producer.getResult().hasNUses(reads.size()) && isWorthInlining(producer, reads)))
      return;
    for (ReadOp read : reads)
      inlineAt(read, producer);
    llvm::for_each(readers, simplifyBody);
    if (producer->use_empty()) {
      epilogues.erase(producer);
      producer.erase();
    }
  }

private:
  /// Whether evaluating it costs no more than reading its result would.
  static bool isFree(ComputeOp producer) {
    return nn::soleRead(producer) || (nn::readsOf(producer).empty() && countOps(producer) <= 8 &&
                                      !nn::hasReduction(producer));
  }

  /// Indices can double in size with each reshape that they pass through.
  static bool isCompact(const Expr &index) {
    int atoms = 0;
    index.walk([&](const nn::Atom &) { ++atoms; });
    return atoms <= 24;
  }

  bool isWorthInlining(ComputeOp producer, ArrayRef<ReadOp> reads) const {
    int64_t size = countOps(producer) * int64_t(reads.size());
    bool reduces = nn::hasReduction(producer);
    int64_t evaluations = 0;
    for (ReadOp read : reads) {
      ComputeOp reader = readerOf(read);
      if (size + countOps(reader) > maxBodyOps)
        return false;
      // An epilogue is free where it is, so it is not drawn into a reader that cannot be one.
      if (epilogues.contains(producer) && (!nn::isIdentity(read) || nn::hasReduction(reader)))
        return false;
      if (reduces && !canHoldReduction(read))
        return false;
      evaluations += reduces ? hoistedEvaluations(read) : evaluationsOf(read);
    }
    return evaluations <= hints.elements(producer);
  }

  /// The code generator takes reductions out of the loops that they do not use, which it can do
  /// for all those of a kernel only if they use the same ones.
  bool canHoldReduction(ReadOp read) const {
    ComputeOp reader = readerOf(read);
    llvm::SmallBitVector axes = axesUsedBy(read, reader);
    return read->getParentOp() == reader && !epilogues.contains(reader) &&
           llvm::all_of(reader.getOps<nn::ReduceOp>(),
                        [&](nn::ReduceOp other) { return axesUsedBy(other, reader) == axes; });
  }

  int64_t hoistedEvaluations(ReadOp read) const {
    ComputeOp reader = readerOf(read);
    nn::Shape shape = nn::shapeOf(reader.getResult());
    llvm::SmallBitVector axes = axesUsedBy(read, reader);
    int64_t count = 1;
    for (unsigned axis : axes.set_bits())
      count *= hints(shape[axis]);
    return count;
  }

  int64_t evaluationsOf(ReadOp read) const {
    int64_t count = hints.elements(readerOf(read));
    for (Operation *op = read; auto reduce = op->getParentOfType<nn::ReduceOp>(); op = reduce)
      count *= std::max<int64_t>(1, hints(reduce.getEnd() - reduce.getBegin()));
    return count;
  }

  nn::Hints hints;
  DenseSet<Operation *> epilogues;
};

struct FusePass : impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    Fuser fuser(getOperation());
    // Fills go first, since a compute that read only fills then reads nothing, and is one itself.
    for (ComputeOp producer : llvm::to_vector(getOperation().getOps<ComputeOp>()))
      if (nn::readsOf(producer).empty())
        fuser.visit(producer);
    auto computes = llvm::to_vector(getOperation().getOps<ComputeOp>());
    for (ComputeOp producer : llvm::reverse(computes))
      fuser.visit(producer);
  }
};

} // namespace
} // namespace remx
