#include "compiler/optimize/Splitting.h"

#include "dialects/nn/Compute.h"

using namespace mlir;

namespace remx {
namespace {

Value slice(ImplicitLocOpBuilder &builder, Value tensor, size_t axis, int64_t start,
            int64_t length) {
  nn::Shape shape = nn::shapeOf(tensor);
  shape[axis] = length;
  return nn::gather(builder, tensor, shape, [&](nn::Indices at) {
    nn::Shape indices(at);
    indices[axis] += start;
    return indices;
  });
}

template <typename Product>
void replaceBySum(Product product, MutableArrayRef<Product> parts) {
  for (Product part : parts.drop_front())
    part.getBiasMutable().clear();
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  product.replaceAllUsesWith(
      nn::compute(builder, product.getType(), [&](nn::Body &body, nn::Indices at) {
        Value sum = body.read(parts.front(), at);
        for (Product part : parts.drop_front())
          sum = body.add(sum, body.read(part, at));
        return sum;
      }).getResult());
  product.erase();
}

template <typename Product>
void splitAxis(Product product, size_t inputAxis, size_t weightAxis, int64_t count) {
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  int64_t depth = nn::shapeOf(product.getInput())[inputAxis].constantTerm();
  auto longest = int64_t(llvm::alignTo(llvm::divideCeil(depth, count), 16));
  SmallVector<Product> parts;
  for (int64_t start = 0; start < depth; start += longest) {
    int64_t length = std::min(longest, depth - start);
    Value input = slice(builder, product.getInput(), inputAxis, start, length);
    Value weights = slice(builder, product.getWeights(), weightAxis, start, length);
    Product part = parts.emplace_back(cast<Product>(builder.clone(*product)));
    part.getInputMutable().assign(input);
    part.getWeightsMutable().assign(weights);
  }
  replaceBySum<Product>(product, parts);
}

} // namespace

void splitDepth(nn::ConvOp conv, int64_t parts) { splitAxis(conv, 1, 1, parts); }

void splitDepth(nn::MatmulOp matmul, int64_t parts) {
  splitAxis(matmul, nn::shapeOf(matmul.getInput()).size() - 1,
            nn::shapeOf(matmul.getWeights()).size() - 2, parts);
}

SmallVector<int64_t> windowPieces(int64_t taps, int64_t limit) {
  int64_t count = llvm::divideCeilSigned(taps, limit);
  return llvm::map_to_vector(llvm::seq(count),
                             [&](int64_t piece) { return (taps + piece) / count; });
}

SmallVector<nn::ConvOp> splitWindow(nn::ConvOp conv, int64_t limit) {
  ImplicitLocOpBuilder builder(conv.getLoc(), conv);
  SmallVector<nn::ConvOp> parts;
  int64_t top = 0;
  for (int64_t height : windowPieces(conv.getWindow()[0], limit)) {
    Value rows = slice(builder, conv.getWeights(), 2, top, height);
    int64_t left = 0;
    for (int64_t width : windowPieces(conv.getWindow()[1], limit)) {
      Value weights = slice(builder, rows, 3, left, width);
      nn::ConvOp part = parts.emplace_back(cast<nn::ConvOp>(builder.clone(*conv)));
      part.getWeightsMutable().assign(weights);
      part.setWindow({height, width});
      part.setPads({conv.getPads()[0] - top * conv.getDilations()[0],
                    conv.getPads()[1] - left * conv.getDilations()[1]});
      left += width;
    }
    top += height;
  }
  replaceBySum<nn::ConvOp>(conv, parts);
  return parts;
}

} // namespace remx
