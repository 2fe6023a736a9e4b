#include "compiler/optimize/Refolding.h"

#include "compiler/optimize/Layout.h"
#include "dialects/nn/Bodies.h"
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

/// Gives `conv` another `shape`, and its users `original`, which is computed from that.
void reshapeResult(nn::ConvOp conv, const Shape &shape, Operation *original) {
  conv.getResult().replaceUsesWithIf(original->getResult(0), [&](OpOperand &use) {
    return !original->isAncestor(use.getOwner());
  });
  conv.getResult().setType(nn::tensorType(shape, conv.getType().getElementType()));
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
  reshapeResult(conv, {in[0], nn::product(box), in[2], in[3]}, sum);
  conv.getWeightsMutable().assign(weights);
  conv.getBiasMutable().clear();
  conv.setWindow({1, 1});
  conv.setPads({0, 0});
}

int64_t upsamplingOf(Value tensor) {
  auto compute = tensor.getDefiningOp<nn::ComputeOp>();
  nn::ReadOp read = compute ? nn::soleRead(compute) : nn::ReadOp();
  const nn::Atom *row =
      read && read.getIndices().size() == 4 ? read.getIndices()[2].asAtom() : nullptr;
  if (!row || row->kind != nn::Atom::FloorDiv || !row->rhs.isConstant())
    return 1;
  int64_t factor = row->rhs.constantTerm();
  Shape from = nn::shapeOf(read.getTensor());
  for (auto [axis, extent] : llvm::enumerate(nn::shapeOf(tensor))) {
    int64_t repeats = axis < 2 ? 1 : factor;
    if (extent != from[axis] * repeats ||
        (from[axis] != 1 && read.getIndices()[axis] != nn::floorDiv(Expr::index(axis), repeats)))
      return 1;
  }
  return factor;
}

void upsampleLast(nn::ConvOp conv) {
  int64_t factor = upsamplingOf(conv.getInput());
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  Shape plain = nn::shapeOf(conv.getWeights());
  Shape out = nn::shapeOf(conv.getResult());
  Shape box{factor, factor, out[1]};
  // Counted from its first tap, output `y` is at position `y + shift` of the padded image.
  std::array<int64_t, 2> window{}, pads{}, shifts{};
  Shape blocks{out[0], nn::product(box)};
  for (size_t axis : {0, 1}) {
    window[axis] = subpixelWindow(conv.getWindow()[axis], factor);
    pads[axis] = llvm::divideCeilSigned(conv.getPads()[axis], factor);
    shifts[axis] = pads[axis] * factor - conv.getPads()[axis];
    blocks.push_back(nn::ceilDiv(out[2 + axis] + shifts[axis], factor));
  }

  Type type = nn::tensorType({blocks[1], plain[1], window[0], window[1]}, builder.getF32Type());
  Value weights = nn::compute(builder, type, [&](Body &body, Indices at) {
    Shape place = nn::delinearize(at[0], box);
    return body.reduce(nn::Combiner::Add, {factor, factor}, [&](Indices step) {
      return readPadded(body, conv.getWeights(),
                        {place[2], at[1], at[2] * factor + step[0] - place[0],
                         at[3] * factor + step[1] - place[1]});
    });
  });
  if (Value bias = conv.getBias())
    conv.getBiasMutable().assign(nn::gather(
        builder, bias, blocks[1], [&](Indices at) { return Shape{nn::mod(at[0], out[1])}; }));

  builder.setInsertionPointAfter(conv);
  Value original = nn::gather(builder, conv, out, [&](Indices at) {
    Expr y = at[2] + shifts[0];
    Expr x = at[3] + shifts[1];
    return Shape{at[0], (nn::mod(y, factor) * factor + nn::mod(x, factor)) * out[1] + at[1],
                 nn::floorDiv(y, factor), nn::floorDiv(x, factor)};
  });
  reshapeResult(conv, blocks, original.getDefiningOp());
  conv.getInputMutable().assign(
      nn::soleRead(conv.getInput().getDefiningOp<nn::ComputeOp>()).getTensor());
  conv.getWeightsMutable().assign(weights);
  conv.setWindow(window);
  conv.setPads(pads);
}

} // namespace remx
