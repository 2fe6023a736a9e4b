#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/CostModel.h"
#include "compiler/optimize/ElementTypes.h"
#include "compiler/optimize/Layout.h"
#include "compiler/optimize/Packing.h"
#include "compiler/optimize/Pairing.h"
#include "compiler/optimize/Refolding.h"
#include "compiler/optimize/Splitting.h"
#include "dialects/nn/Hints.h"
#include "runtime/include/remx/runtime.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SELECTALGORITHMSPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Algorithm;

bool allOnes(ArrayRef<int64_t> values) {
  return llvm::all_of(values, [](int64_t value) { return value == 1; });
}

void requireDense(OpOperand &use) {
  requireOrder(use, rowMajor(nn::shapeOf(use.get()).size()), /*dense=*/true);
}

/// The typical mean square of a row once its largest value is between 1 and 2. That of a patch is
/// between 1 and 4, but its points vary, and the largest of them matter most.
constexpr double rowPower = 1.0 / 8, patchPower = 5;

std::vector<double> pointPowers(nn::ConvOp conv, const WinogradTile &tile) {
  WinogradTransform vertical(tile.height, conv.getWindow()[0], conv.getStrides()[0]);
  WinogradTransform horizontal(tile.width, conv.getWindow()[1], conv.getStrides()[1]);
  std::vector<double> powers;
  for (double down : vertical.inputGains())
    for (double across : horizontal.inputGains())
      powers.push_back(patchPower * down * across);
  return powers;
}

/// Whether `tensor` holds the results of a ReLU, perhaps moved about or max-pooled.
bool isRectified(Value tensor) {
  while (auto compute = tensor.getDefiningOp<nn::ComputeOp>()) {
    Operation *source = compute.getYielded().getDefiningOp();
    for (nn::ReduceOp pool;
         (pool = dyn_cast<nn::ReduceOp>(source)) && pool.getCombiner() == nn::Combiner::MaxNumber;)
      source = pool.getBody()->getTerminator()->getOperand(0).getDefiningOp();
    auto read = dyn_cast<nn::ReadOp>(source);
    if (!read)
      return isa<arith::MaximumFOp>(source) &&
             matchPattern(source->getOperand(1), m_AnyZeroFloat());
    tensor = read.getTensor();
  }
  return false;
}

class Selector {
public:
  Selector(func::FuncOp function, StringRef libraries, bool strict, Type askedWeights)
      : hints(function), target(Target::of(function)), constants(findConstants(function.front())),
        forcing(function), libraries(libraries), strict(strict), askedWeights(askedWeights) {}

  void select(nn::ConvOp conv) {
    if (conv.isInteger())
      return selectInIntegers(conv);
    ProductShape shape = shapeOf(conv);
    if (libraries == "onednn" && constants.contains(conv.getWeights())) {
      requireOrder(conv.getInputMutable(), channelsLast(), /*dense=*/true);
      useLibrary(conv);
      return;
    }
    if (isDepthwise(conv, shape))
      return useDepthwise(conv, shape);

    // With few channels a window is too little work to pay for checking it against the edges, and
    // the input is read in whatever order it has.
    bool fewChannels = shape.depth < target.lanes;
    ProductShape directShape = shape;
    if (fewChannels)
      directShape.padded = directShape.maySplit = directShape.mayPair = false;
    Choice<DirectTile> direct = bestDirect(directShape, target);
    Choice<WinogradTile> winograd = considerWinograd(conv, shape);
    Choice<PlanarTile> planar = considerPlanar(conv, shape);
    if (fewChannels && shape.padded)
      direct.cycles += 0.25 * double(hints.elements(conv.getInput()));
    double cycles = std::min({direct.cycles, winograd.cycles, planar.cycles});
    if (Choice<DirectTile> dots = considerBf16Dots(conv, shape);
        prefers(Technique::Bf16Dots, dots.cycles, cycles)) {
      requireOrder(conv.getInputMutable(), channelsLast());
      return useDots(conv, dots.tile, 2);
    }
    if (refold(conv, shape, cycles))
      return select(conv);
    if (Choice<int64_t> split = suitsWinograd(conv, shape) && allOnes(conv.getStrides())
                                    ? bestWindowSplit(shape, target)
                                    : Choice<int64_t>();
        prefers(Technique::SplitWindow, split.cycles, cycles)) {
      for (nn::ConvOp part : splitWindow(conv, split.tile)) {
        constants.insert(part.getWeights());
        select(part);
      }
      return;
    }

    if (prefers(Technique::Winograd, winograd.cycles, direct.cycles)) {
      requireOrder(conv.getInputMutable(), channelsLast());
      // Transformed weights need more bits than they came with, so they are rounded only on
      // request.
      Type type = askedWeights.isF32() ? askedWeights : weightType(conv);
      use(conv, Algorithm::Winograd, winograd.tile,
          storeAs(packWinograd(conv, winograd.tile, target.lanes), type));
      if (winograd.pairedSteps)
        usePaired(conv, conv.getWeights(), winograd.pairedSteps, pointPowers(conv, winograd.tile));
      return;
    }
    if (prefers(Technique::Planar, planar.cycles, direct.cycles)) {
      requireOrder(conv.getInputMutable(), rowMajor(4));
      use(conv, Algorithm::Planar, planar.tile, packPlanar(conv));
      return;
    }
    if (!fewChannels)
      requireOrder(conv.getInputMutable(), channelsLast());
    else if (shape.padded)
      padInput(conv);
    useDirect(conv, direct);
  }

  void select(nn::MatmulOp matmul) {
    nn::Shape in = nn::shapeOf(matmul.getInput());
    bool hasFixedWeights = matmul.getWeights().getType().hasStaticShape() && in.back().isConstant();
    bool sharedWeights = nn::shapeOf(matmul.getWeights()).size() == 2;
    if (matmul.isInteger() && !(sharedWeights && hasFixedWeights))
      return selectInFloats(matmul);
    if (libraries == "onednn" && !matmul.isInteger()) {
      requireDense(matmul.getInputMutable());
      useLibrary(matmul);
      return;
    }
    requireOrder(matmul.getInputMutable(), rowMajor(in.size()));
    ProductShape shape = ProductShape::of(matmul, hints);
    if (matmul.isInteger())
      return useDots(matmul, bestForBytes(shape).tile, bytesPerWord());
    bool hasFixedSides = shape.staticDepth && nn::shapeOf(matmul.getResult()).back().isConstant();
    shape = withWeights(shape, matmul, hasFixedSides,
                        sharedWeights && shape.staticDepth && mayPair(matmul));
    // Fetching the weights is all the cost of a lone row, and an activation leaves half of it zero.
    bool bound = shape.width == 1 && 4 * shape.depth * shape.columns > 4 * target.l2Bytes &&
                 shape.columns >= 32 * target.lanes && isRectified(matmul.getInput());
    if (!strict && sharedWeights && hasFixedSides && constants.contains(matmul.getWeights()) &&
        forcing.choose(Technique::SkipZeros, bound))
      return useDirect(matmul, {skippingTile(shape, target)});
    Choice<DirectTile> direct = bestDirect(shape, target);
    if (Choice<DirectTile> dots = considerBf16Dots(matmul, shape);
        sharedWeights && prefers(Technique::Bf16Dots, dots.cycles, direct.cycles))
      return useDots(matmul, dots.tile, 2);
    useDirect(matmul, direct);
  }

  void select(nn::RnnOp rnn) {
    auto isConstant = [&](Value weights) { return constants.contains(weights); };
    // oneDNN shares each step between threads, which pays once the weights overflow one core's
    // cache.
    bool large = hints.elements(rnn.getRecurrentWeights()) * 4 >
                 2 * target.l2Bytes * hints(nn::shapeOf(rnn.getRecurrentWeights())[0]);
    bool wanted = libraries == "onednn" || (libraries == "auto" && large && !target.isForeign() &&
                                            remx_has_plugin("onednn"));
    if (wanted && llvm::all_of(rnn->getOperands().slice(1, 4), isConstant)) {
      llvm::for_each(rnn->getOpOperands(), requireDense);
      return;
    }
    // The input's share of every gate is one large product, ahead of the time loop.
    ImplicitLocOpBuilder builder(rnn.getLoc(), rnn);
    nn::Shape in = nn::shapeOf(rnn.getInput());
    nn::Expr columns = nn::product(nn::shapeOf(rnn.getInputBias()));
    Value weights = nn::transpose(
        builder, nn::reshape(builder, rnn.getInputWeights(), {columns, in[2]}), {1, 0});
    Value bias = nn::reshape(builder, rnn.getInputBias(), columns);
    auto projection =
        builder.create<nn::MatmulOp>(nn::tensorType({in[0], in[1], columns}, builder.getF32Type()),
                                     rnn.getInput(), weights, bias);
    if (isConstant(rnn.getInputWeights()))
      constants.insert(weights);
    select(projection);

    RegisterTile tile = bestRecurrent(typical(in[1]), typical(nn::shapeOf(rnn.getStates()[0])[2]),
                                      nn::gateCount(rnn.getCell()), target);
    auto recurrence = builder.create<nn::RecurrenceOp>(
        rnn.getOutput().getType(), rnn.getFinalStates().getTypes(), rnn.getCell(), projection,
        packRecurrent(rnn, tile, target.lanes), rnn.getRecurrentBias(), rnn.getStates(),
        builder.getDenseI64ArrayAttr(toWords(tile)));
    llvm::for_each(recurrence->getOpOperands().drop_front(), requireDense);
    rnn->replaceAllUsesWith(recurrence);
    rnn.erase();
  }

private:
  int64_t typical(const nn::Expr &extent) const { return std::max<int64_t>(hints(extent), 1); }

  ProductShape shapeOf(nn::ConvOp conv) const {
    return withWeights(ProductShape::of(conv, hints), conv, /*maySplit=*/true,
                       conv.getGroups() == 1 && mayPair(conv));
  }

  template <typename Product>
  ProductShape withWeights(ProductShape shape, Product product, bool maySplit, bool mayPair) const {
    shape.maySplit = maySplit;
    shape.mayPair = mayPair;
    shape.mustPair = forcing.demands(Technique::Paired);
    shape.isCoarse = askedWeights.isBF16();
    return weightType(product).isF32() ? shape : shape.inWords(1, 2);
  }

  /// The type in which a float product's weights are stored. Those that came narrow stay so.
  template <typename Product>
  Type weightType(Product product) const {
    Type f32 = Float32Type::get(product.getContext());
    Type type = askedWeights.isF32() ? narrowOrigin(product.getWeights()) : askedWeights;
    bool widensQuickly = type && (type.isBF16() || target.level != "x86-64-v2");
    return widensQuickly && constants.contains(product.getWeights()) ? type : f32;
  }

  /// For a product too thin for words. No algorithm may then spoil the sums.
  template <typename Product>
  void selectInFloats(Product product) {
    bool isConstant = constants.contains(product.getWeights());
    multiplyInFloats(product);
    if (isConstant)
      constants.insert(product.getWeights());
    llvm::SaveAndRestore exact(strict, true);
    llvm::SaveAndRestore unrounded(askedWeights, Type(Float32Type::get(product.getContext())));
    llvm::SaveAndRestore generated(libraries, StringRef("none"));
    select(product);
  }

  void selectInIntegers(nn::ConvOp conv) {
    constexpr int64_t leastDepth = 4;
    ProductShape shape = ProductShape::of(conv, hints);
    if (isDepthwise(conv, shape))
      return useDepthwiseOnBytes(conv, shape);
    if (shape.depth < leastDepth)
      return selectInFloats(conv);
    requireOrder(conv.getInputMutable(), channelsLast());
    Choice<DirectTile> direct = bestForBytes(shape);
    Choice<WinogradTile> winograd;
    if (conv.getGroups() == 1 && shape.suitsWinograd() && constants.contains(conv.getWeights()))
      winograd = bestWinograd(shape.inWords(2, 2), target);
    if (!prefers(Technique::Winograd, winograd.cycles, direct.cycles))
      return useDots(conv, direct.tile, bytesPerWord());
    use(conv, Algorithm::Winograd, winograd.tile,
        storeAs(packWinograd(conv, winograd.tile, target.lanes),
                IntegerType::get(conv.getContext(), 16)));
  }

  static bool isDepthwise(nn::ConvOp conv, const ProductShape &shape) {
    return shape.depth == 1 && shape.columns == 1 && conv.getGroups() > 1;
  }

  void useDepthwise(nn::ConvOp conv, const ProductShape &shape) {
    requireOrder(conv.getInputMutable(), channelsLast());
    use(conv, Algorithm::Depthwise, bestDepthwise(shape, int64_t(conv.getGroups()), target),
        packDepthwise(conv));
  }

  /// The kernel widens its input as it loads it.
  void useDepthwiseOnBytes(nn::ConvOp conv, const ProductShape &shape) {
    Value bytes = conv.getInput();
    multiplyInFloats(conv);
    conv.getInputMutable().assign(bytes);
    useDepthwise(conv, shape);
  }

  /// Without an instruction for four bytes, they are widened and taken two at a time.
  int64_t bytesPerWord() const {
    return forcing.choose(Technique::ByteDots, !target.byteDots.empty()) ? 4 : 2;
  }

  Choice<DirectTile> bestForBytes(ProductShape shape) const {
    shape.mustPair = forcing.demands(Technique::Paired);
    bool mayPair = forcing.choose(Technique::Paired, target.hasSpareIntegerAdders());
    return bestDirect(shape.inBytes(bytesPerWord(), mayPair), target);
  }

  /// Infinitely slow unless the input may be rounded to bf16 too.
  template <typename Product>
  Choice<DirectTile> considerBf16Dots(Product product, const ProductShape &shape) const {
    bool applies = askedWeights.isBF16() && weightType(product).isBF16() && shape.staticDepth &&
                   shape.depth % 2 == 0 && shape.depth >= target.lanes &&
                   forcing.choose(Technique::Bf16Dots, !target.bf16Dots.empty());
    return applies ? bestDirect(shape.inWords(2, 2), target) : Choice<DirectTile>();
  }

  /// `cycles` is infinite where the technique does not apply.
  bool prefers(Technique technique, double cycles, double rivalCycles) const {
    return std::isfinite(cycles) && forcing.choose(technique, cycles < rivalCycles);
  }

  /// Rewrites `conv` into another form, if that takes fewer than `cycles`.
  bool refold(nn::ConvOp conv, const ProductShape &shape, double cycles) {
    if (strict || conv.getGroups() != 1 || shape.taps() == 1 || shape.dilated() ||
        !constants.contains(conv.getWeights()))
      return false;
    if (int64_t factor = upsamplingOf(conv.getInput());
        factor > 1 && allOnes(conv.getStrides()) &&
        prefers(Technique::Subpixels, subpixelCycles(shape, factor, target), cycles)) {
      upsampleLast(conv);
    } else if (allOnes(conv.getStrides())) {
      if (shape.columns >= target.lanes ||
          !prefers(Technique::TapsAsFilters, tapsAsFiltersCycles(shape, target), cycles))
        return false;
      tapsAsFilters(conv);
    } else {
      if (shape.depth >= target.lanes ||
          !prefers(Technique::SpaceToDepth, spaceToDepthCycles(shape, target), cycles))
        return false;
      spaceToDepth(conv);
    }
    constants.insert(conv.getWeights());
    return true;
  }

  bool suitsWinograd(nn::ConvOp conv, const ProductShape &shape) const {
    return !strict && conv.getGroups() == 1 && shape.suitsWinograd() &&
           constants.contains(conv.getWeights());
  }

  Choice<WinogradTile> considerWinograd(nn::ConvOp conv, const ProductShape &shape) const {
    if (!suitsWinograd(conv, shape))
      return {};
    Choice<WinogradTile> early = bestWinograd(shape, target);
    Choice<WinogradTile> late = bestLateWinograd(shape, target);
    return prefers(Technique::LateWeights, late.cycles, early.cycles) ? late : early;
  }

  Choice<PlanarTile> considerPlanar(nn::ConvOp conv, const ProductShape &shape) const {
    bool applies = conv.getGroups() == 1 && shape.depth <= 4 && shape.strideWidth <= 2 &&
                   shape.windowWidth <= 11;
    return applies ? bestPlanar(shape, target) : Choice<PlanarTile>();
  }

  template <typename Product>
  bool mayPair(Product product) const {
    // Pairing holds a second copy of a layer's weights while it compiles.
    constexpr int64_t maxWeights = 1 << 26;
    return !strict && forcing.choose(Technique::Paired, target.spareAdders) &&
           constants.contains(product.getWeights()) &&
           hints.elements(product.getWeights()) <= maxWeights;
  }

  template <typename Product>
  void useDirect(Product product, const Choice<DirectTile> &choice) {
    DirectTile packing = choice.pairedSteps ? DirectTile{choice.tile.registers} : choice.tile;
    use(product, Algorithm::Direct, choice.tile,
        storeAs(packDirect(product, packing, target.lanes), weightType(product)));
    if (!choice.pairedSteps)
      return;
    int64_t width = packing.registers.columns(target.lanes);
    nn::Expr panels =
        nn::ceilDiv(nn::shapeOf(product.getResult())[orderOf(product)->back()], width);
    nn::Expr depth = nn::floorDiv(nn::product(nn::shapeOf(product.getWeights())), panels * width);
    ImplicitLocOpBuilder builder(product.getLoc(), product);
    Value flat = nn::reshape(builder, product.getWeights(), {panels, 1, depth, width});
    setOrder(flat.getDefiningOp(), rowMajor(4), /*dense=*/true);
    usePaired(product, flat, choice.pairedSteps, rowPower);
  }

  template <typename Product>
  void useDots(Product product, const DirectTile &tile, int64_t factorsPerWord) {
    // Bytes of the other kind than the instruction takes have their top bit flipped.
    bool isUnsigned = product.getInput().getType().getElementType().isUnsignedInteger();
    if (factorsPerWord == 4 && isUnsigned != target.dotsUnsignedBytes())
      correctForOffset(product, isUnsigned ? -128 : 128);
    if (tile.pairsWords)
      correctForPairing(product);
    Value packed = packWords(product, tile.registers.columns(target.lanes), factorsPerWord);
    use(product, Algorithm::Dots, tile,
        product.isInteger() ? packed : storeAs(packed, weightType(product)));
  }

  template <typename Product>
  static void usePaired(Product product, Value packedWeights, int64_t steps,
                        ArrayRef<double> rowPowers) {
    PairedWeights paired = pairWeights(product, packedWeights, steps, rowPowers);
    product.getWeightsMutable().assign(paired.weights);
    product.getDepthScalesMutable().assign(paired.depthScales);
  }

  template <typename Product>
  static void useLibrary(Product product) {
    product.setAlgorithm(Algorithm::Library);
    llvm::for_each(product->getOpOperands().drop_front(), requireDense);
  }

  template <typename Product, typename Tile>
  static void use(Product product, Algorithm algorithm, const Tile &tile, Value packedWeights) {
    product.setAlgorithm(algorithm);
    product.setTile(toWords(tile));
    product.getWeightsMutable().assign(packedWeights);
  }

  nn::Hints hints;
  Target target;
  DenseSet<Value> constants;
  Forcing forcing;
  StringRef libraries;
  bool strict;
  Type askedWeights;
};

struct SelectAlgorithmsPass : impl::SelectAlgorithmsPassBase<SelectAlgorithmsPass> {
  using Base::Base;

  void runOnOperation() override {
    Builder types(&getContext());
    Selector selector(getOperation(), libraries, strict,
                      llvm::StringSwitch<Type>(weights)
                          .Case("f16", types.getF16Type())
                          .Case("bf16", types.getBF16Type())
                          .Default(types.getF32Type()));
    for (Operation &op : llvm::make_early_inc_range(getOperation().front())) {
      if (auto conv = dyn_cast<nn::ConvOp>(op); conv && !conv.getAlgorithm())
        selector.select(conv);
      else if (auto matmul = dyn_cast<nn::MatmulOp>(op); matmul && !matmul.getAlgorithm())
        selector.select(matmul);
      else if (auto rnn = dyn_cast<nn::RnnOp>(op))
        selector.select(rnn);
      else if (isa<nn::RoutineOp, nn::LoopOp, nn::BranchOp, nn::CustomOp>(op))
        llvm::for_each(op.getOpOperands(), requireDense);
    }
  }
};

} // namespace
} // namespace remx
