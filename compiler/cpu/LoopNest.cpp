// Generates any `nn.compute` as a loop nest: loops follow the output's memory order, are split and
// merged to make accesses contiguous, and the one with the cheapest accesses becomes the vector.
// If that is not the output's innermost, several vectors are transposed in registers.
#include "compiler/codegen/Nest.h"
#include "compiler/cpu/Kernel.h"
#include "compiler/cpu/Microkernel.h"
#include "compiler/cpu/Native.h"
#include "compiler/cpu/Transpose.h"
#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx::cpu {
namespace {

/// Enough work items to share evenly between many threads.
constexpr int64_t enoughItems = 256;

class LoopNest : Nest {
public:
  LoopNest(Kernel &kernel, nn::ComputeOp compute) : Nest(kernel, compute), kernel(kernel) {
    // In a chain, the loops over images and rows stay as they are, outside the others.
    if (kernel.inChain)
      for (auto [axis, index] : llvm::enumerate(indices))
        if (index != 0 && (axis < imageRankOf(compute) || axis == rowAxisOf(compute))) {
          auto *loop = llvm::find_if(loops, [&](const Loop &x) { return x.variable == index; });
          fixedLoops.push_back(*loop);
          loops.erase(loop);
        }
  }

  void generate() {
    splitDividedLoops([&](const Loop &loop) { return isWrittenOut(loop) && mayTranspose(loop); });
    mergeContiguousLoops();
    vectorise();
    kernel.launch.algorithm = "loops";
    Expr points = 1;
    for (const Loop &loop : loops)
      points *= loop.extent;
    double perPoint =
        cyclesWith(vectorLoop()) / double(std::max<int64_t>(kernel.typical(points), 1));
    for (const Loop &loop : fixedLoops)
      points *= loop.extent;
    kernel.launch.cycles = nn::floorDiv(points * int64_t(std::ceil(perPoint * 64)), 64);

    Element element(kernel, formula);
    if (transposed)
      loops.pop_back();
    size_t shared = kernel.inChain ? fixedLoops.size() : countSharedLoops();
    loops.insert(loops.begin(), fixedLoops.begin(), fixedLoops.end());
    if (loops.empty())
      return emitLoops({}, element, Lanes(kernel));
    ArrayRef<Loop> outer = ArrayRef(loops).take_front(shared - 1);
    Shape extents = llvm::map_to_vector<4>(outer, [](const Loop &loop) { return loop.extent; });
    kernel.forItems(extents, loops[shared - 1].trips(),
                    [&](const Shape &position, const Expr &first, const Expr &last) {
                      bindLoops(outer, position, [&] {
                        emitLoop(ArrayRef(loops).drop_front(outer.size()), first, last, element,
                                 Lanes(kernel));
                      });
                    });
  }

private:
  /// Whether vectors along another loop could be stored by transposing those of a few steps of
  /// this.
  bool mayTranspose(const Loop &loop) const {
    constexpr int64_t maxOps = 16;
    int64_t ops = 0;
    nn::ComputeOp compute = formula.compute;
    compute.walk([&](Operation *op) { ops += isa<math::MathDialect>(op->getDialect()) ? 8 : 1; });
    return loops.size() > 1 && loop.id() == loops.back().id() &&
           outputOffset.strideOf(loop.id()) == Expr(1) && kernel.typical(loop.extent) > 4 &&
           output.element.isF32() && ops <= maxOps && !nn::hasReduction(compute);
  }

  static bool isWrittenOut(const Loop &loop) { return loop.extent.asConstant().value_or(17) <= 16; }

  bool transposesFor(const Loop *vector) const {
    return vector && vector != &loops.back() && mayTranspose(loops.back()) &&
           outputOffset.strideOf(vector->id());
  }

  /// The cost of one access to a whole vector along `id`.
  double accessCycles(const Expr &offset, unsigned id, bool isStore) const {
    auto lanes = double(kernel.target.lanes);
    std::optional<Expr> stride = offset.strideOf(id);
    if (!stride)
      return 6 * lanes;
    if (stride == Expr(0) || stride == Expr(1))
      return 1;
    if (stride->isConstant() && std::abs(stride->constantTerm()) <= 4)
      return double(std::abs(stride->constantTerm())) * (isStore ? 3 : 1.5);
    return (isStore ? 4 : 0.75) * lanes;
  }

  /// Estimates the whole nest with `vector` as the vector loop, or with none.
  double cyclesWith(const Loop *vector) {
    auto vectorsIn = [&](const Expr &extent) {
      return double(
          llvm::divideCeil(std::max<int64_t>(kernel.typical(extent), 1), kernel.target.lanes));
    };
    auto roundsOver = [&](llvm::function_ref<bool(const Loop &)> isUsed) {
      double rounds = 1;
      for (const Loop &loop : llvm::make_filter_range(loops, isUsed))
        rounds *= &loop == vector ? vectorsIn(loop.extent) : double(kernel.typical(loop.extent));
      return rounds;
    };
    double storing = vector ? accessCycles(outputOffset, vector->id(), true) : 1;
    if (transposesFor(vector))
      storing = 3 + double(kernel.target.lanes) /
                        double(std::min(kernel.typical(loops.back().extent), kernel.target.lanes));
    double cycles = roundsOver([](const Loop &) { return true; }) * (1 + storing);

    Block *body = formula.compute.getBody();
    body->walk([&](Operation *op) {
      Operation *top = body->findAncestorOpInBlock(*op);
      double rounds = roundsOver([&](const Loop &loop) {
        return formula.variablesOf(top).test(loop.id()) || !isa<nn::ReduceOp>(top);
      });
      std::optional<unsigned> lanes = vector ? std::optional(vector->id()) : std::nullopt;
      for (Operation *at = op; auto reduce = at->getParentOfType<nn::ReduceOp>(); at = reduce) {
        const Shape &range = formula.exprsOf(reduce);
        bool inLanes = vector && formula.variablesOf(reduce).test(vector->id());
        if (!inLanes && widthAcrossLanes(kernel, formula, reduce) > 1) {
          lanes = idOf(formula.variableOf(reduce));
          rounds *= vectorsIn(range[1]) + 2;
        } else {
          bool ragged = inLanes && (range[0] + 2 * range[1]).usesIndex(vector->id());
          rounds *=
              double(std::max<int64_t>(kernel.typical(range[1] - range[0]), 1)) * (ragged ? 4 : 1);
        }
      }
      double each = isa<math::MathDialect>(op->getDialect()) || isa<arith::DivFOp>(op) ? 8 : 0.5;
      if (isa<nn::ReadOp>(op) && lanes)
        each = accessCycles(formula.exprsOf(op)[0], *lanes, false);
      cycles += rounds * each;
    });
    return cycles;
  }

  Loop *vectorLoop() {
    auto *found = llvm::find_if(loops, [](const Loop &loop) { return loop.width > 1; });
    return found == loops.end() ? nullptr : found;
  }

  /// Whether some read that `vector` strides through is contiguous along `loop`.
  bool completesCacheLines(const Loop &loop, const Loop &vector) {
    bool found = false;
    formula.compute.walk([&](nn::ReadOp read) {
      const Expr &offset = formula.exprsOf(read)[0];
      found |= typicalStride(offset, loop) == 1 && typicalStride(offset, vector) > 1;
    });
    return found || (typicalStride(outputOffset, loop) == 1 && &loop != &vector);
  }

  void vectorise() {
    // Vector code takes LLVM longer to compile than so little work takes to do.
    constexpr double compilingCycles = 2e6;
    if (kernel.function->getParentOp()->hasAttr(runsOnceAttrName) &&
        cyclesWith(nullptr) < compilingCycles)
      return;
    Loop *best = nullptr;
    for (Loop &loop : llvm::reverse(loops))
      if (cyclesWith(&loop) < cyclesWith(best))
        best = &loop;
    if (transposesFor(best)) {
      best->width = kernel.target.lanes;
      transposed = loops.back();
      std::rotate(best, best + 1, loops.end() - 1);
      return;
    }
    if (best) {
      int64_t lanes = kernel.target.lanes;
      int64_t extent = best->extent.asConstant().value_or(lanes);
      best->width = std::clamp<int64_t>(int64_t(llvm::PowerOf2Ceil(extent)), 2, lanes);
      // Several registers a round spread a reduction's loop overhead and hide its latency.
      while (feedsReduction(*best) && best->width < 4 * lanes && extent > 0 &&
             extent % (2 * best->width) == 0)
        best->width *= 2;
    }

    // Loops that reductions use go outside the rest, so that no reduction is done twice.
    std::map<unsigned, int> depths;
    for (const Loop &loop : loops)
      depths[loop.id()] =
          (feedsReduction(loop) ? 0 : 3) + (&loop == best                              ? 1
                                            : best && completesCacheLines(loop, *best) ? 2
                                                                                       : 0);
    llvm::stable_sort(
        loops, [&](const Loop &a, const Loop &b) { return depths[a.id()] < depths[b.id()]; });
  }

  /// How many of the outer loops are shared out between threads.
  size_t countSharedLoops() {
    size_t count = 0;
    for (int64_t items = 1; count < loops.size() && items < enoughItems;) {
      if (count > 0 && (loops[count - 1].width > 1 ||
                        feedsReduction(loops[count - 1]) != feedsReduction(loops[count])))
        break;
      items *= kernel.typical(loops[count++].trips());
    }
    return count;
  }

  void emitLoops(ArrayRef<Loop> rest, Element element, const Lanes &lanes) {
    if (!rest.empty())
      return emitLoop(rest, 0, rest[0].trips(), element, lanes);
    if (transposed)
      return emitTransposed(*transposed, element, lanes);
    prefetchNextRow();
    lanes.store(element.finish(lanes), output, outputOffset);
  }

  /// A reduction over a row would only wait for memory, which then idles while the row's elements
  /// are computed from the cache.
  void prefetchNextRow() {
    // Two rows of the input and two of the output have to fit in L1.
    constexpr int64_t longestRow = 2048;
    if (loops.size() < 2 || loops.back().width == 1 || feedsReduction(loops.back()) ||
        !feedsReduction(loops.end()[-2]) || kernel.typical(loops.back().extent) > longestRow)
      return;
    const Loop &row = loops.end()[-2];
    auto prefetch = [&](Value tensor, const Expr &offset) {
      if (!isChained(tensor) && nn::scalarTypeOf(tensor.getType()).isF32() &&
          4 * kernel.typical.elements(tensor) > kernel.target.l2Bytes &&
          offset.strideOf(loops.back().id()) == Expr(1))
        prefetchSpan(kernel, kernel.arrayOf(tensor).base,
                     offset.replaceIndex(row.id(), row.variable + 1), loops.back().width);
    };
    for (nn::ReadOp read : formula.compute.getBody()->getOps<nn::ReadOp>())
      prefetch(read.getTensor(), formula.exprsOf(read)[0]);
    prefetch(formula.compute, outputOffset);
  }

  /// Steps and lanes past the end are moved onto the end. Stores go from last to first, so that
  /// the true value is written last.
  void emitTransposed(const Loop &across, const Element &element, const Lanes &lanes) {
    const Loop &along = loops.back();
    auto emitTile = [&](const Expr &start, const Expr &left) {
      int64_t count = std::min(left.asConstant().value_or(along.width), along.width);
      Values rows;
      for (int64_t step = 0; step < count; ++step)
        kernel.with(across.variable, start + nn::min(step, left - 1),
                    [&] { rows.push_back(lanes.spread(Element(element).finish(lanes))); });
      Values columns = transposeVectors(kernel, rows);
      Expr first = kernel.let(start);
      Lanes row = Lanes(kernel, first, transposedWidth(count)).upTo(left);
      for (int64_t lane = std::min(along.extent.asConstant().value_or(along.width), along.width);
           lane-- > 0;) {
        Expr at = along.variable + lane;
        at = lanes.mask() ? nn::min(at, along.extent - 1) : at;
        row.store(columns[lane], output,
                  outputOffset.replaceIndex(along.id(), at).replaceIndex(across.id(), first));
      }
    };
    if (isWrittenOut(across)) {
      for (int64_t start = 0; start < across.extent.constantTerm(); start += along.width)
        emitTile(start, across.extent - start);
      return;
    }
    // Only the last tile needs masks and clamps.
    Expr end = nn::floorDiv(across.extent, along.width) * along.width, left = across.extent - end;
    kernel.loop(0, end, [&](const Expr &start) { emitTile(start, along.width); }, along.width);
    if (left != 0)
      kernel.when(kernel.test({left - 1}), [&] { emitTile(end, left); });
  }

  void emitLoop(ArrayRef<Loop> rest, const Expr &first, const Expr &last, Element element,
                const Lanes &lanes) {
    const Loop &loop = rest[0];
    auto inside = [&](const Lanes &current, const Values &) {
      emitLoops(rest.drop_front(), element, current);
      return Values();
    };
    // With no elements to compute, even the reads that do not depend on this loop may be invalid.
    Shape notEmpty = llvm::map_to_vector<4>(rest, [](const Loop &x) { return x.extent - 1; });
    if (transposed)
      notEmpty.push_back(transposed->extent - 1);
    kernel.when(kernel.test(notEmpty), [&] {
      element.hoist(lanes);
      if (loop.width > 1)
        forEachVector(kernel, loop.variable, loop.extent, loop.width, first, last, {}, inside);
      else
        kernel.loop(loop.variable, first, last, 1, {},
                    [&](const Values &none) { return inside(lanes, none); });
    });
  }

  Kernel &kernel;
  /// The innermost loop, if its steps become the lanes of the stores.
  std::optional<Loop> transposed;
};

} // namespace

void generateLoopNest(Kernel &kernel, nn::ComputeOp compute) {
  LoopNest(kernel, compute).generate();
}

} // namespace remx::cpu
