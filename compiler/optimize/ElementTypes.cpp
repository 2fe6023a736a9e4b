#include "compiler/optimize/ElementTypes.h"

#include "compiler/scalar/Scalar.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx {
namespace {

using nn::Body;
using nn::Indices;
using scalar::Scalar;

template <typename Product>
void convertProduct(Product product) {
  Type f32 = Float32Type::get(product.getContext());
  for (OpOperand &operand : product->getOpOperands())
    operand.set(convertElements(product, operand.get(), f32));
  Value sums = product.getResult();
  Type integers = getElementTypeOrSelf(sums);
  sums.setType(nn::tensorType(nn::shapeOf(sums), f32));

  // Most readers want floats anyway.
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(sums.getUses()));
  Value restored = convertElements(product->getNextNode(), sums, integers);
  for (OpOperand *use : uses) {
    auto read = dyn_cast<nn::ReadOp>(use->getOwner());
    auto cast =
        read && read->hasOneUse() ? dyn_cast<arith::SIToFPOp>(*read->user_begin()) : nullptr;
    if (!cast || cast.getType() != f32) {
      use->set(restored);
      continue;
    }
    read.getResult().setType(f32);
    cast.replaceAllUsesWith(read.getResult());
    cast.erase();
  }
}

using WeightAt = function_ref<Scalar(const nn::Expr &channel)>;

/// Takes from each result's bias the sum of `term`, over the window and over the depth divided by
/// `sharing`.
void subtractFromBias(Operation *product, int64_t sharing,
                      function_ref<Scalar(WeightAt, const nn::Expr &)> term) {
  auto conv = dyn_cast<nn::ConvOp>(product);
  MutableOperandRange bias =
      conv ? conv.getBiasMutable() : cast<nn::MatmulOp>(product).getBiasMutable();
  Value weights = product->getOperand(1);
  nn::Shape terms = nn::shapeOf(weights);
  nn::Expr results = terms[conv ? 0 : 1];
  terms.erase(terms.begin() + (conv ? 0 : 1));
  terms[0] = nn::floorDiv(terms[0], sharing);

  ImplicitLocOpBuilder builder(product->getLoc(), product);
  Type type = nn::tensorType(results, builder.getI32Type());
  bias.assign(nn::compute(builder, type, [&](Body &body, Indices at) -> Value {
    Scalar sum(body, body.reduce(nn::Combiner::Add, terms, [&](Indices position) -> Value {
      auto weightAt = [&](const nn::Expr &channel) {
        nn::Shape place =
            conv ? nn::Shape{at[0], channel, position[1], position[2]} : nn::Shape{channel, at[0]};
        return Scalar(body, body.read(weights, place)).toInteger(32);
      };
      return term(weightAt, position[0]);
    }));
    return bias.empty() ? -sum : Scalar(body, body.read(bias[0].get(), at)) - sum;
  }));
}

} // namespace

Value convertElements(Operation *user, Value tensor, Type element) {
  ImplicitLocOpBuilder builder(user->getLoc(), user);
  Type type = nn::tensorType(nn::shapeOf(tensor), element);
  return nn::compute(builder, type, [&](Body &body, Indices at) -> Value {
    Scalar value(body, body.read(tensor, at));
    if (getElementTypeOrSelf(tensor).isUnsignedInteger())
      value = value.make<arith::ExtUIOp>(builder.getI32Type(), value);
    return value.to(element);
  });
}

Type narrowOrigin(Value tensor) {
  while (auto compute = tensor.getDefiningOp<nn::ComputeOp>()) {
    if (auto widened = compute.getYielded().getDefiningOp<arith::ExtFOp>())
      return widened.getIn().getType();
    nn::ReadOp read = nn::soleRead(compute);
    if (!read)
      break;
    tensor = read.getTensor();
  }
  return {};
}

void multiplyInFloats(nn::ConvOp conv) { convertProduct(conv); }
void multiplyInFloats(nn::MatmulOp matmul) { convertProduct(matmul); }

void correctForOffset(Operation *product, int64_t offset) {
  subtractFromBias(product, 1, [&](WeightAt weight, const nn::Expr &channel) {
    return weight(channel) * double(offset);
  });
}

void correctForPairing(Operation *product) {
  subtractFromBias(product, 2, [](WeightAt weight, const nn::Expr &number) {
    nn::Expr channel = number + 2 * nn::floorDiv(number, 2);
    return weight(channel) * weight(channel + 2);
  });
}

} // namespace remx
