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
/// Where the input runs across the output, a block's threads cover a patch and not a line.
constexpr int64_t patchWidth = 8, patchHeight = blockThreads / patchWidth;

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
    if (SmallVector<Loop> &own = team.size == 1 ? loops : inner; packsPay(own))
      own.back().width = packLength;
    Shape box = tripsOf(loops);
    std::optional<size_t> crossing = findCrossingLoop();
    if (crossing) {
      box[*crossing] = nn::ceilDiv(box[*crossing], patchHeight);
      box.back() = nn::ceilDiv(box.back(), patchWidth);
      box.append({patchHeight, patchWidth});
    }

    // With no elements to compute, even the reads that the inner loops do not use may be invalid.
    Expr teams = nn::product(box) * nn::min(nn::product(tripsOf(inner)), 1);
    kernel.launch.algorithm = crossing                   ? "patches"
                              : team.size == 1           ? "threads"
                              : team.size == warpThreads ? "warps"
                                                         : "blocks";
    kernel.setGrid(nn::ceilDiv(teams, blockThreads / team.size));
    if (team.size > 1)
      formTeam();
    Expr number = kernel.let(kernel.block * (blockThreads / team.size) +
                             kernel.ranges.simplify(nn::floorDiv(kernel.thread, team.size)));
    Shape position = kernel.place(number, box);
    Shape conditions{teams - 1 - number};
    auto joinPatch = [&](size_t axis, int64_t extent) {
      Expr within = position.pop_back_val();
      position[axis] = position[axis] * extent + within;
      conditions.push_back(loops[axis].trips() - 1 - position[axis]);
    };
    if (crossing) {
      joinPatch(loops.size() - 1, patchWidth);
      joinPatch(*crossing, patchHeight);
    }
    kernel.awaitEarlierKernels();
    kernel.when(kernel.test(conditions),
                [&] { bindTrips(loops, position, [&] { emitElements(); }); });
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
      isContiguous |= readsAlong({formula.variableOf(reduce)}, reduce);
    }
    int64_t positions = typicalPoints(loops);
    // Lone threads read whole lines together if a team would not.
    if (work < fewSteps || (!isContiguous && (positions >= manyThreads || work < 8 * fewSteps)))
      return 1;
    return work >= 2 * blockThreads && positions * warpThreads < manyThreads ? blockThreads
                                                                             : warpThreads;
  }

  /// For the last of `some`, which are `loops` or `inner`.
  bool packsPay(ArrayRef<Loop> some) {
    if (some.empty() || !nn::exactDiv(some.back().extent, packLength) ||
        outputOffset.strideOf(some.back().id()) != Expr(1))
      return false;
    if (formula.team.size > 1)
      return typicalPoints(some) >= 2 * formula.team.size;
    return inner.empty() &&
           (!nn::hasReduction(formula.compute) || typicalPoints(some) >= packLength * manyThreads);
  }

  bool readsPacks(nn::ReduceOp reduce) {
    return fitsLanes(formula, reduce) && nn::exactDiv(formula.exprsOf(reduce)[1], packLength) &&
           stepsOf(reduce) >= 2 * formula.team.size &&
           readsAlong({formula.variableOf(reduce)}, reduce);
  }

  /// Whether some read under `op` is of consecutive elements as `loop` advances.
  bool readsAlong(const Loop &loop, Operation *op) {
    bool found = false;
    op->walk([&](nn::ReadOp read) { found |= typicalStride(formula.exprsOf(read)[0], loop) == 1; });
    return found;
  }

  /// The loop along which the largest read is contiguous, if the output is not.
  std::optional<size_t> findCrossingLoop() {
    SmallVector<nn::ReadOp> reads = nn::readsOf(formula.compute);
    if (loops.empty() || reads.empty() || nn::hasReduction(formula.compute) ||
        typicalPoints(loops.back()) < patchWidth)
      return std::nullopt;
    nn::ReadOp largest = *llvm::max_element(reads, [&](nn::ReadOp a, nn::ReadOp b) {
      return kernel.typical.elements(a.getTensor()) < kernel.typical.elements(b.getTensor());
    });
    if (typicalStride(formula.exprsOf(largest)[0], loops.back()) > 1)
      for (size_t at = 0; at + 1 < loops.size(); ++at)
        if (readsAlong(loops[at], largest) && typicalPoints(loops[at]) >= patchHeight)
          return at;
    return std::nullopt;
  }

  void formTeam() {
    Team &team = formula.team;
    team.member = kernel.let(nn::mod(kernel.thread, team.size));
    for (nn::ReduceOp reduce : longestReductions())
      if (stepsOf(reduce) >= fewSteps)
        team.reductions[reduce] = readsPacks(reduce) ? packLength : 1;
    team.gather = [this](Value value, Combine combine) {
      return formula.team.size == warpThreads ? kernel.combineInWarp(value, combine)
                                              : kernel.combineInBlock(value, combine);
    };
  }

  void bindTrips(ArrayRef<Loop> some, Shape trips, function_ref<void()> body) {
    for (auto [index, loop] : llvm::zip(trips, some))
      index *= loop.width;
    bindLoops(some, trips, body);
  }

  Lanes lanesOf(ArrayRef<Loop> some) {
    return !some.empty() && some.back().width > 1 ? Lanes(kernel, some.back().variable, packLength)
                                                  : Lanes(kernel);
  }

  void emitElements() {
    Element element(kernel, formula);
    element.hoist(lanesOf(loops));
    Lanes lanes = lanesOf(inner.empty() ? loops : inner);
    Shape box = tripsOf(inner);
    auto store = [&](const Expr &point) {
      bindTrips(inner, kernel.place(point, box),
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
