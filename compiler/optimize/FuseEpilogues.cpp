#include "compiler/Device.h"
#include "compiler/Passes.h"
#include "compiler/optimize/Layout.h"
#include "compiler/optimize/PostOps.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_FUSEEPILOGUESPASS
#include "compiler/Passes.h.inc"

namespace {

/// The compute that alone uses `product`, and only element for element; otherwise null.
nn::ComputeOp soleElementwiseReader(Value product) {
  nn::ComputeOp reader;
  for (Operation *user : product.getUsers()) {
    auto read = dyn_cast<nn::ReadOp>(user);
    if (!read || !nn::isIdentity(read) || (reader && reader != read->getParentOp()))
      return {};
    reader = read->getParentOfType<nn::ComputeOp>();
  }
  return reader && !nn::hasReduction(reader) ? reader : nn::ComputeOp();
}

struct FuseEpiloguesPass : impl::FuseEpiloguesPassBase<FuseEpiloguesPass> {
  void runOnOperation() override {
    // Last to first: where two products are added, the later one takes the sum.
    DenseSet<Operation *> taken;
    Block &program = getOperation().front();
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(program)))) {
      if (auto conv = dyn_cast<nn::ConvOp>(op))
        attachEpilogue(conv, taken);
      else if (auto matmul = dyn_cast<nn::MatmulOp>(op))
        attachEpilogue(matmul, taken);
    }
    for (nn::ConvOp conv : llvm::to_vector(program.getOps<nn::ConvOp>()))
      if (conv.isPointwise())
        attachPrologue(conv, taken);
    for (nn::MatmulOp matmul : llvm::to_vector(program.getOps<nn::MatmulOp>()))
      attachPrologue(matmul, taken);
  }

  /// A staged product copies its input anyway, and can as well compute it on the way.
  template <typename Product>
  static void attachPrologue(Product product, const DenseSet<Operation *> &epilogues) {
    auto prologue = product.getInput().template getDefiningOp<nn::ComputeOp>();
    if (!product.isStaged() || !prologue || !prologue->hasOneUse() ||
        epilogues.contains(prologue) || nn::soleRead(prologue) || nn::hasReduction(prologue))
      return;
    prologue->moveBefore(product);
    prologue.setFused(true);
  }

  template <typename Product>
  static void attachEpilogue(Product product, DenseSet<Operation *> &taken) {
    nn::ComputeOp epilogue = soleElementwiseReader(product);
    Order order = orderOf(product).value_or(Order());
    if (!epilogue || taken.contains(epilogue) ||
        !sameOrder(product, order, orderOf(epilogue).value_or(order)))
      return;

    bool library = product.getAlgorithm() == nn::Algorithm::Library;
    if (library) {
      std::optional<SmallVector<PostOp>> postOps = matchPostOps(epilogue, product);
      if (!postOps || targetsCuda(product))
        return;
      for (PostOp &post : *postOps)
        if (post.operand)
          requireOrder(post.operand.getTensorMutable(),
                       post.step.kind == library::PostOpKind::Add ? order : rowMajor(1), true);
    }
    taken.insert(epilogue);
    setOrder(epilogue, order, /*dense=*/library);
    product->moveBefore(epilogue);
    product.setFused(true);
  }
};

} // namespace
} // namespace remx
