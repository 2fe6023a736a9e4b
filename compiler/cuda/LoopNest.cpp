// Generates any `nn.compute`. Consecutive threads take consecutive elements of the output, or packs
// of them. Where there are long reductions, a warp or a block takes each position of the loops that
// they use: it shares out their steps, and then the elements that need their results.
#include "compiler/codegen/Nest.h"
#include "compiler/cuda/Kernel.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx::cuda {
namespace {

/// Enough threads to keep a card busy.
constexpr int64_t manyThreads = 16384;
/// Fewer steps than this are not worth sharing, and are repeated rather than kept.
constexpr int64_t fewSteps = 16;

Shape tripsOf(ArrayRef<Loop> loops) {
  return llvm::map_to_vector<4>(loops, [](const Loop &loop) { return loop.trips(); });
}

class LoopNest : Nest {
public:
  LoopNest(Kernel &kernel, nn::ComputeOp compute) : Nest(kernel, compute), kernel(kernel) {}

  void generate() {
    splitDividedLoops([](const Loop &) { return false; });
    mergeContiguousLoops();
    separateInnerLoops();
    Team &team = formula.team;
    team.size = chooseTeamSize();
    if (team.size == 1 && packsPay())
      loops.back().width = packLength;

    // With no elements to compute, even the reads that the inner loops do not use may be invalid.
    Expr teams = nn::product(tripsOf(loops)) * nn::min(nn::product(tripsOf(inner)), 1);
    kernel.launch.algorithm = team.size == 1             ? "threads"
                              : team.size == warpThreads ? "warps"
                                                         : "blocks";
    kernel.setGrid(nn::ceilDiv(teams, blockThreads / team.size));
    if (team.size > 1)
      formTeam();
    Expr number = kernel.let(kernel.block * (blockThreads / team.size) +
                             kernel.ranges.simplify(nn::floorDiv(kernel.thread, team.size)));
    kernel.when(kernel.test(teams - 1 - number), [&] {
      Shape position = kernel.place(number, tripsOf(loops));
      for (auto [index, loop] : llvm::zip(position, loops))
        index *= loop.width;
      bindLoops(loops, position, [&] { emitElements(); });
    });
  }

private:
  int64_t typicalPoints(ArrayRef<Loop> some) const {
    return kernel.typical(nn::product(tripsOf(some)));
  }

  int64_t stepsOf(nn::ReduceOp reduce) const {
    const Shape &range = formula.exprsOf(reduce);
    return kernel.typical(range[1] - range[0]);
  }

  /// Of each reduction at the top of the body, the longest of it and those inside it.
  SmallVector<nn::ReduceOp> longestReductions() {
    return llvm::map_to_vector(formula.compute.getOps<nn::ReduceOp>(), [&](nn::ReduceOp top) {
      nn::ReduceOp longest;
      top.walk([&](nn::ReduceOp reduce) {
        if (!longest || stepsOf(reduce) > stepsOf(longest))
          longest = reduce;
      });
      return longest;
    });
  }

  void separateInnerLoops() {
    int64_t steps = 0;
    for (nn::ReduceOp top : formula.compute.getOps<nn::ReduceOp>()) {
      int64_t own = 1;
      top.walk(
          [&](nn::ReduceOp reduce) { own *= std::clamp<int64_t>(stepsOf(reduce), 1, fewSteps); });
      steps += own;
    }
    if (steps < fewSteps)
      return;
    auto *rest = std::stable_partition(loops.begin(), loops.end(),
                                       [&](const Loop &loop) { return feedsReduction(loop); });
    inner.assign(rest, loops.end());
    loops.erase(rest, loops.end());
  }

  int64_t chooseTeamSize() {
    int64_t work = typicalPoints(inner);
    bool isContiguous = !inner.empty() && typicalStride(outputOffset, inner.back()) == 1;
    for (nn::ReduceOp reduce : longestReductions()) {
      work = std::max(work, stepsOf(reduce));
      reduce.walk([&](nn::ReadOp read) {
        isContiguous |= typicalStride(formula.exprsOf(read)[0], {formula.variableOf(reduce)}) == 1;
      });
    }
    int64_t positions = typicalPoints(loops);
    // Lone threads read whole lines together if a team would not.
    if (work < fewSteps || (!isContiguous && (positions >= manyThreads || work < 8 * fewSteps)))
      return 1;
    return work >= 4 * blockThreads && positions * warpThreads < manyThreads ? blockThreads
                                                                             : warpThreads;
  }

  bool packsPay() {
    return !loops.empty() && inner.empty() && nn::exactDiv(loops.back().extent, packLength) &&
           outputOffset.strideOf(loops.back().id()) == Expr(1) &&
           (!nn::hasReduction(formula.compute) || typicalPoints(loops) >= packLength * manyThreads);
  }

  void formTeam() {
    Team &team = formula.team;
    team.member = kernel.let(nn::mod(kernel.thread, team.size));
    for (nn::ReduceOp reduce : longestReductions())
      if (stepsOf(reduce) >= fewSteps)
        team.reductions.insert(reduce);
    team.gather = [this](Value value, Combine combine) {
      return formula.team.size == warpThreads ? kernel.combineInWarp(value, combine)
                                              : kernel.combineInBlock(value, combine);
    };
  }

  void emitElements() {
    bool packs = !loops.empty() && loops.back().width > 1;
    Lanes lanes = packs ? Lanes(kernel, loops.back().variable, packLength) : Lanes(kernel);
    Element element(kernel, formula);
    element.hoist(lanes);
    Shape box = tripsOf(inner);
    auto store = [&](const Expr &point) {
      bindLoops(inner, kernel.place(point, box),
                [&] { lanes.store(Element(element).finish(lanes), output, outputOffset); });
    };
    kernel.loop(formula.team.member, nn::product(box), store, formula.team.size);
  }

  Kernel &kernel;
  /// The loops that no reduction uses, where each thread or team goes through them itself.
  SmallVector<Loop> inner;
};

} // namespace

void generateLoopNest(Kernel &kernel, nn::ComputeOp compute) {
  LoopNest(kernel, compute).generate();
}

} // namespace remx::cuda
