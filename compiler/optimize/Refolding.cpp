#include "compiler/optimize/Refolding.h"

#include "compiler/optimize/Layout.h"
#include "dialects/nn/Compute.h"

using namespace mlir;

namespace remx {

using nn::Body;
using nn::Expr;
using nn::Indices;
using nn::Shape;

namespace {

/// The element of a tensor of rank 4, or zero where the last two indices are outside it.
Value readPadded(Body &body, Value tensor, const Shape &at) {
  Shape shape = nn::shapeOf(tensor);
  return body.when(
      {at[2], shape[2] - 1 - at[2], at[3], shape[3] - 1 - at[3]},
      [&] { return body.read(tensor, at); }, body.constant(0, body.builder.getF32Type()));
}

} // namespace

void padInput(nn::ConvOp conv) {
  Value input = conv.getInput();
  Shape in = nn::shapeOf(input);
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  Type type = nn::tensorType({in[0], in[1], conv.getPaddedExtent(0), conv.getPaddedExtent(1)},
                             builder.getF32Type());
  conv.getInputMutable().assign(nn::compute(builder, type, [&](Body &body, Indices at) {
    return readPadded(body, input,
                      {at[0], at[1], at[2] - conv.getPads()[0], at[3] - conv.getPads()[1]});
  }));
  conv.setPads({0, 0});
}

void spaceToDepth(nn::ConvOp conv) {
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  Shape in = nn::shapeOf(conv.getInput());
  Shape out = nn::shapeOf(conv.getResult());
  Shape block{in[1], conv.getStrides()[0], conv.getStrides()[1]};
  std::array<int64_t, 2> window{};
  for (size_t axis : {0, 1})
    window[axis] = int64_t(llvm::divideCeil(conv.getWindow()[axis], conv.getStrides()[axis]));

  auto refold = [&](Value tensor, const Expr &height, const Expr &width, ArrayRef<int64_t> pads) {
    Shape shape{nn::shapeOf(tensor)[0], nn::product(block), height, width};
    return nn::compute(builder, nn::tensorType(shape, builder.getF32Type()),
                       [&](Body &body, Indices at) {
                         Shape phase = nn::delinearize(at[1], block);
                         return readPadded(body, tensor,
                                           {at[0], phase[0], at[2] * block[1] + phase[1] - pads[0],
                                            at[3] * block[2] + phase[2] - pads[1]});
                       });
  };
  conv.getInputMutable().assign(
      refold(conv.getInput(), out[2] + window[0] - 1, out[3] + window[1] - 1, conv.getPads()));
  conv.getWeightsMutable().assign(refold(conv.getWeights(), window[0], window[1], {0, 0}));
  conv.setWindow(window);
  conv.setStrides({1, 1});
  conv.setPads({0, 0});
}

void tapsAsFilters(nn::ConvOp conv) {
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  Shape in = nn::shapeOf(conv.getInput());
  Shape out = nn::shapeOf(conv.getResult());
  Shape box{conv.getWindow()[0], conv.getWindow()[1], out[1]};
  Value weights =
      nn::gather(builder, conv.getWeights(), {nn::product(box), in[1], 1, 1}, [&](Indices at) {
        Shape place = nn::delinearize(at[0], box);
        return Shape{place[2], at[1], place[0], place[1]};
      });

  builder.setInsertionPointAfter(conv);
  nn::ComputeOp sum = nn::compute(builder, conv.getType(), [&](Body &body, Indices at) {
    auto overTaps = [&](size_t axis, llvm::function_ref<Value(const Expr &, const Expr &)> term) {
      Expr origin = at[2 + axis] - conv.getPads()[axis];
      Expr end = conv.readsPastEnd(axis) ? nn::min(in[2 + axis] - origin, box[axis]) : box[axis];
      return body.reduce(nn::Combiner::Add, nn::max(-origin, 0), end,
                         [&](const Expr &tap) { return term(tap, origin + tap); });
    };
    Value total = overTaps(0, [&](const Expr &down, const Expr &y) {
      return overTaps(1, [&](const Expr &across, const Expr &x) {
        return body.read(conv, {at[0], (down * box[1] + across) * box[2] + at[1], y, x});
      });
    });
    return conv.getBias() ? body.add(total, body.read(conv.getBias(), at[1])) : total;
  });
  setOrder(sum, channelsLast());
  conv.getResult().replaceUsesWithIf(
      sum, [&](OpOperand &use) { return !sum->isAncestor(use.getOwner()); });
  conv.getResult().setType(
      nn::tensorType({in[0], nn::product(box), in[2], in[3]}, builder.getF32Type()));
  conv.getWeightsMutable().assign(weights);
  conv.getBiasMutable().clear();
  conv.setWindow({1, 1});
  conv.setPads({0, 0});
}

} // namespace remx
