// The GPU's counterpart of SelectAlgorithms.cpp.
#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/Tiles.h"
#include "compiler/Windows.h"
#include "compiler/cuda/CostModel.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/ElementTypes.h"
#include "compiler/optimize/Layout.h"
#include "compiler/optimize/Packing.h"
#include "dialects/nn/Hints.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_SELECTTILESPASS
#include "compiler/Passes.h.inc"

namespace {

using cuda::Plan;
using nn::Expr;
using nn::Indices;
using nn::Shape;

Value packed(nn::ConvOp conv, const Shape &shape, function_ref<Shape(Indices)> source) {
  return pack(conv, shape,
              [&](nn::Body &body, Indices at) { return body.read(conv.getWeights(), source(at)); });
}

/// Consecutive threads then take consecutive filters, so the groups need not fill a tile.
void convolveByElement(nn::ConvOp conv) {
  Shape in = nn::shapeOf(conv.getInput());
  Shape plain = nn::shapeOf(conv.getWeights());
  Value weights = packed(conv, {plain[2], plain[3], plain[1], plain[0]},
                         [&](Indices at) { return Shape{at[3], at[2], at[0], at[1]}; });
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  nn::ComputeOp result = nn::compute(builder, conv.getType(), [&](nn::Body &body, Indices at) {
    Expr group = nn::floorDiv(at[1], nn::floorDiv(plain[0], int64_t(conv.getGroups())));
    Value sum = body.reduce(nn::Combiner::Add, {plain[2], plain[3], plain[1]}, [&](Indices tap) {
      Expr y = sourceOf(conv, 0, at[2], tap[0]);
      Expr x = sourceOf(conv, 1, at[3], tap[1]);
      auto term = [&] {
        Value pixel = body.read(conv.getInput(), {at[0], group * plain[1] + tap[2], y, x});
        return body.mul(pixel, body.read(weights, {tap[0], tap[1], tap[2], at[1]}));
      };
      return body.when({y, in[2] - 1 - y, x, in[3] - 1 - x}, term,
                       body.constant(0, builder.getF32Type()));
    });
    return conv.getBias() ? body.add(sum, body.read(conv.getBias(), at[1])) : sum;
  });
  conv.replaceAllUsesWith(result.getResult());
  conv.erase();
}

/// Whether cuDNN, which pads both ends alike, gives a result of the same extents.
bool padsEvenly(nn::ConvOp conv) {
  return llvm::all_of(llvm::seq<size_t>(2), [&](size_t axis) {
    Expr room = nn::shapeOf(conv.getInput())[axis + 2] + 2 * conv.getPads()[axis] -
                (conv.getWindow()[axis] - 1) * conv.getDilations()[axis] - 1;
    return nn::floorDiv(room, conv.getStrides()[axis]) + 1 ==
           nn::shapeOf(conv.getResult())[axis + 2];
  });
}

/// Has a product give the sums of `parts` pieces of its depth, with type `apart`, and adds them up
/// after it. `partAt` finds a part of an element.
template <typename Product>
void sumAfterwards(Product product, const Shape &apart, size_t channelAxis, int64_t parts,
                   function_ref<Shape(Indices, int64_t)> partAt) {
  ImplicitLocOpBuilder builder(product.getLoc(), product.getContext());
  builder.setInsertionPointAfter(product);
  Type whole = product.getType();
  product.getResult().setType(nn::tensorType(apart, builder.getF32Type()));
  nn::ComputeOp sum = nn::compute(builder, whole, [&](nn::Body &body, Indices at) {
    Value total = body.read(product, partAt(at, 0));
    for (int64_t part = 1; part < parts; ++part)
      total = body.add(total, body.read(product, partAt(at, part)));
    return product.getBias() ? body.add(total, body.read(product.getBias(), at[channelAxis]))
                             : total;
  });
  product.getResult().replaceUsesWithIf(
      sum, [&](OpOperand &use) { return !sum->isAncestor(use.getOwner()); });
  product.getBiasMutable().clear();
}

/// Leaves the bias to a compute, which fuses with what follows.
template <typename Product>
void splitOffBias(Product product, size_t channelAxis) {
  if (product.getBias())
    sumAfterwards(product, nn::shapeOf(product.getResult()), channelAxis, 1,
                  [](Indices at, int64_t) { return Shape(at); });
}

/// Each part of the channels becomes a group.
void shareOutDepth(nn::ConvOp conv, int64_t parts) {
  Shape plain = nn::shapeOf(conv.getWeights());
  Expr channels = nn::floorDiv(plain[1], parts);
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  Value stacked =
      nn::reshape(builder, conv.getWeights(), {plain[0], parts, channels, plain[2], plain[3]});
  conv.getWeightsMutable().assign(nn::reshape(builder,
                                              nn::transpose(builder, stacked, {1, 0, 2, 3, 4}),
                                              {plain[0] * parts, channels, plain[2], plain[3]}));
  conv.setGroups(parts);
  Shape out = nn::shapeOf(conv.getResult());
  out[1] *= parts;
  sumAfterwards(conv, out, 1, parts, [&](Indices at, int64_t part) {
    return Shape{at[0], plain[0] * part + at[1], at[2], at[3]};
  });
}

/// Each part of the depth becomes an entry of a batch.
void shareOutDepth(nn::MatmulOp matmul, int64_t parts) {
  Shape in = nn::shapeOf(matmul.getInput());
  Shape out = nn::shapeOf(matmul.getResult());
  Expr depth = nn::floorDiv(in.pop_back_val(), parts);
  ImplicitLocOpBuilder builder(matmul.getLoc(), matmul);
  Value rows = nn::reshape(builder, matmul.getInput(), {nn::product(in), parts, depth});
  matmul.getInputMutable().assign(nn::transpose(builder, rows, {1, 0, 2}));
  matmul.getWeightsMutable().assign(
      nn::reshape(builder, matmul.getWeights(), {parts, depth, out.back()}));
  sumAfterwards(matmul, {parts, nn::product(in), out.back()}, in.size(), parts,
                [&](Indices at, int64_t part) {
                  return Shape{part, nn::dot(at.drop_back(), nn::rowMajorStrides(in)), at.back()};
                });
}

struct SelectTilesPass : impl::SelectTilesPassBase<SelectTilesPass> {
  using Base::Base;

  void runOnOperation() override {
    nn::Hints typical(getOperation());
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(getOperation().front())))
      llvm::TypeSwitch<Operation *>(op).Case<nn::ConvOp, nn::MatmulOp>([](auto product) {
        if (product.isInteger())
          multiplyInFloats(product);
      });
    DenseSet<Value> constants = findConstants(getOperation().front());
    for (auto conv : llvm::make_early_inc_range(getOperation().getOps<nn::ConvOp>()))
      select(conv, typical);
    for (auto matmul : llvm::make_early_inc_range(getOperation().getOps<nn::MatmulOp>()))
      select(matmul, typical, constants.contains(matmul.getWeights()));
  }

  void select(nn::MatmulOp matmul, const nn::Hints &typical, bool hasConstantWeights) {
    Shape out = nn::shapeOf(matmul.getResult());
    Shape weights = nn::shapeOf(matmul.getWeights());
    const Expr &depth = weights.end()[-2];
    if (callsLibraries && depth.asConstant() > 0)
      return useLibrary(matmul, rowMajor(out.size()), rowMajor(weights.size()));
    ArrayRef<Expr> batch = ArrayRef(out).take_front(weights.size() - 2);
    Plan plan = planFor({typical(nn::product(batch)),
                         typical(nn::product(ArrayRef(out).drop_front(batch.size()).drop_back())),
                         typical(out.back()), typical(depth)},
                        batch.empty() && hasConstantWeights ? depth : 1);
    follow(plan, matmul);
    if (hasConstantWeights)
      requireOrder(matmul.getWeightsMutable(), rowMajor(nn::shapeOf(matmul.getWeights()).size()));
  }

  void select(nn::ConvOp conv, const nn::Hints &typical) {
    constexpr int64_t leastFilters = 8;
    auto groups = int64_t(conv.getGroups());
    Shape plain = nn::shapeOf(conv.getWeights());
    Shape out = nn::shapeOf(conv.getResult());
    int64_t filters = out[1].constantTerm() / groups;
    if (groups > 1 && filters < leastFilters)
      return convolveByElement(conv);
    if (callsLibraries && plain[1] != 0 && padsEvenly(conv)) {
      // Only a row-major tensor can be stored, so the op gets a view of one.
      Value stored = packed(conv, {plain[0], plain[2], plain[3], plain[1]},
                            [](Indices at) { return Shape{at[0], at[3], at[1], at[2]}; });
      ImplicitLocOpBuilder builder(conv.getLoc(), conv);
      conv.getWeightsMutable().assign(nn::transpose(builder, stored, {0, 3, 1, 2}));
      return useLibrary(conv, channelsLast(), channelsLast());
    }
    // A few channels are read in whatever order the caller has them.
    if (typical(plain[1]) >= cuda::packLength)
      requireOrder(conv.getInputMutable(), channelsLast());
    Plan plan = planFor({groups, typical(out[0] * out[2] * out[3]), filters,
                         typical(plain[1] * plain[2] * plain[3])},
                        groups == 1 ? plain[1] : 1);
    follow(plan, conv);
    conv.getWeightsMutable().assign(packed(
        conv,
        {groups * plan.parts, plain[2], plain[3], nn::floorDiv(plain[1], plan.parts), filters},
        [&](Indices at) { return Shape{at[0] * filters + at[4], at[3], at[1], at[2]}; }));
  }

  /// The depth may be cut into any number of parts that leaves whole packs of `divisible`.
  Plan planFor(const cuda::ProductSizes &sizes, const Expr &divisible) {
    int64_t packs = nn::exactDiv(divisible, cuda::packLength).value_or(1).asConstant().value_or(1);
    return cuda::bestPlan(sizes, packs, cuda::factorsFor(precision), Forcing(getOperation()));
  }

  template <typename Product>
  static void follow(const Plan &plan, Product product) {
    product.setAlgorithm(nn::Algorithm::Direct);
    product.setTile(toWords(plan.tile));
    if (plan.parts > 1)
      shareOutDepth(product, plan.parts);
  }

  template <typename Product>
  void useLibrary(Product product, const Order &inputOrder, const Order &weightOrder) {
    product.setAlgorithm(nn::Algorithm::Library);
    product.setTile(int64_t(cuda::factorsFor(precision)));
    requireOrder(product.getInputMutable(), inputOrder, /*dense=*/true);
    requireOrder(product.getWeightsMutable(), weightOrder, /*dense=*/true);
    splitOffBias(product, inputOrder.back());
  }
};

} // namespace
} // namespace remx
