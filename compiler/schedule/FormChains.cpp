// Links an op to its only reader where the tensor between them would overflow the cache. Links are
// made greedily from first to last, for as long as a band of the chain and all its weights fit in
// the cache together, and two threads would repeat little where their bands meet.
#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/Target.h"
#include "compiler/Tiles.h"
#include "compiler/schedule/Placement.h"
#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Hints.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_FORMCHAINSPASS
#include "compiler/Passes.h.inc"

namespace {

using Chain = SmallVector<ChainStage>;

/// The rows that a stage computes together.
int64_t stripRowsOf(const ChainStage &stage) {
  auto conv = dyn_cast<nn::ConvOp>(stage.main());
  return conv && conv.getAlgorithm() == nn::Algorithm::Winograd ? tileOf<WinogradTile>(conv).height
                                                                : 1;
}

class ChainFormer {
public:
  explicit ChainFormer(func::FuncOp function)
      : program(function.front()), placement(program), hints(function), forcing(function),
        cacheBytes(Target::of(function).l2Bytes) {
    // A loop's body may take tensors whose extents depend on the data.
    auto main = *function->getParentOfType<ModuleOp>().getOps<func::FuncOp>().begin();
    for (Type input : (function.isPublic() ? function : main).getArgumentTypes())
      for (const nn::Expr &extent : nn::shapeOf(input))
        extent.walk([&](const nn::Atom &atom) { inputSymbols.insert(atom.name); });
  }

  void run() {
    SmallVector<ChainStage> stages;
    for (Operation *op = &program.front(); op; op = stages.back().back()->getNextNode())
      stages.push_back(ChainStage::startingAt(op));

    DenseMap<Value, Chain> byResult;
    for (const ChainStage &stage :
         llvm::make_filter_range(stages, [&](const ChainStage &x) { return runsInBands(x); })) {
      Chain chain{stage};
      for (Value input : inputsOf(stage)) {
        Chain longer = byResult.lookup(input);
        longer.push_back(stage);
        if (longer.size() > 1 && mayLink(input, stage) &&
            forcing.choose(Technique::Chain, pays(longer))) {
          link(longer);
          chain = longer;
          break;
        }
      }
      byResult[stage.result()] = chain;
    }
  }

private:
  bool runsInBands(const ChainStage &stage) const {
    auto isGenerated = [](auto product) {
      return product && product.getAlgorithm() != nn::Algorithm::Library;
    };
    Operation *op = stage.main();
    auto conv = dyn_cast<nn::ConvOp>(op);
    auto matmul = dyn_cast<nn::MatmulOp>(op);
    if (!isGenerated(conv) && !isGenerated(matmul) &&
        (!isa<nn::ComputeOp>(op) || placement.isFree(op)))
      return false;
    bool interleaved =
        conv && conv.getAlgorithm() == nn::Algorithm::Winograd && conv.getDilations()[0] > 1;
    if (interleaved || (matmul && tileOf<DirectTile>(matmul).skipsZeros))
      return false;
    std::optional<size_t> rank = imageRankOf(stage.result());
    return rank && (!conv || rank == 1) && (!matmul || rank == rowAxisOf(matmul)) &&
           heightOf(stage.result()) != 1;
  }

  bool mayLink(Value tensor, const ChainStage &reader) const {
    // Scratch memory is reserved before any extent that depends on the data is known.
    bool sizedAtEntry = true;
    rowLengthOf(tensor).walk([&](const nn::Atom &atom) {
      sizedAtEntry &= !atom.isLeaf() || inputSymbols.contains(atom.name);
    });
    auto isOfReader = [&](Operation *user) {
      return llvm::is_contained(reader, nn::tensorOpOf(user));
    };
    Type element = nn::scalarTypeOf(tensor.getType());
    return sizedAtEntry && (element.isF32() || element.isInteger(8)) &&
           llvm::all_of(tensor.getUsers(), isOfReader) && reader.reachInto(tensor);
  }

  int64_t imagesOf(Value tensor) const {
    return std::max<int64_t>(
        hints(nn::product(ArrayRef(nn::shapeOf(tensor)).take_front(*imageRankOf(tensor)))), 1);
  }

  int64_t weightBytesOf(const ChainStage &stage) const {
    if (isa<nn::ComputeOp>(stage.main()))
      return 0;
    Value weights = stage.main()->getOperand(1);
    bool shared = weights.getDefiningOp<nn::ConstantOp>() || isa<nn::ConvOp>(stage.main());
    return hints.bytes(weights) / (shared ? 1 : imagesOf(stage.result()));
  }

  bool pays(const Chain &chain) const {
    if (hints.bytes(chain.end()[-2].result()) < cacheBytes / 2)
      return false;
    int64_t bytes = weightBytesOf(chain.back());
    int64_t bandRows = stripRowsOf(chain.back());
    int64_t repeatedRows = 0;
    for (size_t at = chain.size() - 1; at-- > 0;) {
      Value tensor = chain[at].result();
      Reach reach = chain[at + 1].reachInto(tensor).value_or(Reach());
      int64_t rounding = stripRowsOf(chain[at]) - 1;
      bandRows = reach.span(bandRows) + rounding;
      repeatedRows = std::max<int64_t>(reach.span(repeatedRows), 0) + rounding;
      bytes += weightBytesOf(chain[at]) +
               nn::elementBytes(tensor.getType()) * bandRows * hints(rowLengthOf(tensor));
    }
    Value first = chain.front().result();
    return bytes <= cacheBytes * 3 / 5 &&
           16 * repeatedRows <= imagesOf(first) * hints(heightOf(first));
  }

  static void link(const Chain &chain) {
    for (const ChainStage &stage : ArrayRef(chain).drop_back()) {
      for (Operation *op : stage)
        op->moveBefore(chain.back().front());
      stage.back()->setAttr(chainedAttrName, UnitAttr::get(stage.back()->getContext()));
    }
  }

  Block &program;
  Placement placement;
  nn::Hints hints;
  Forcing forcing;
  int64_t cacheBytes;
  llvm::StringSet<> inputSymbols;
};

struct FormChainsPass : impl::FormChainsPassBase<FormChainsPass> {
  void runOnOperation() override { ChainFormer(getOperation()).run(); }
};

} // namespace
} // namespace remx
