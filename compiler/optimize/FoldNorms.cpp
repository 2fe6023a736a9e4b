// (x * w + b) * scale + shift = x * (w * scale) + (b * scale + shift). The new weights are written
// as computes, which fuse with their packing and are folded in one pass over the data.
#include "compiler/Passes.h"
#include "compiler/optimize/Constants.h"
#include "dialects/nn/Compute.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_FOLDNORMSPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Body;
using nn::Indices;

Value scaleAndShift(ImplicitLocOpBuilder &builder, Value input, size_t axis, Value scale,
                    Value shift) {
  return nn::compute(builder, input.getType(), [&](Body &body, Indices at) {
    Value scaled = body.mul(body.read(input, at), body.read(scale, at[axis]));
    return shift ? body.add(scaled, body.read(shift, at[axis])) : scaled;
  });
}

/// `Product` is a convolution or a matmul, whose weights have their outputs on `weightAxis`.
template <typename Product>
Value foldInto(Product product, size_t weightAxis, nn::ScaleShiftOp norm) {
  product->moveBefore(norm);
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  product.getWeightsMutable().assign(
      scaleAndShift(builder, product.getWeights(), weightAxis, norm.getScale(), {}));
  Value bias = product.getBias();
  product.getBiasMutable().assign(
      bias ? scaleAndShift(builder, bias, 0, norm.getScale(), norm.getShift()) : norm.getShift());
  product->setLoc(builder.getFusedLoc({product.getLoc(), norm.getLoc()}));
  return product;
}

struct FoldNormsPass : impl::FoldNormsPassBase<FoldNormsPass> {
  void runOnOperation() override {
    Block &program = getOperation().front();
    DenseSet<Value> constants = findConstants(program);
    for (auto norm : llvm::make_early_inc_range(program.getOps<nn::ScaleShiftOp>())) {
      norm.replaceAllUsesWith(rewrite(norm, constants.contains(norm.getScale())));
      norm.erase();
    }
  }

  static Value rewrite(nn::ScaleShiftOp norm, bool isConstant) {
    Value input = norm.getInput();
    if (isConstant && input.hasOneUse()) {
      if (auto conv = input.getDefiningOp<nn::ConvOp>(); conv && norm.getAxis() == 1)
        return foldInto(conv, 0, norm);
      auto matmul = input.getDefiningOp<nn::MatmulOp>();
      if (matmul && norm.getAxis() + 1 == nn::shapeOf(input).size())
        return foldInto(matmul, nn::shapeOf(matmul.getWeights()).size() - 1, norm);
    }
    ImplicitLocOpBuilder builder(norm.getLoc(), norm);
    return scaleAndShift(builder, input, norm.getAxis(), norm.getScale(), norm.getShift());
  }
};

} // namespace
} // namespace remx
