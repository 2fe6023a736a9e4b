#include "compiler/optimize/PostOps.h"

#include "compiler/optimize/Layout.h"
#include "dialects/nn/Bodies.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace remx {
namespace {

using Kind = library::PostOpKind;

std::optional<double> constantOf(Value value) {
  FloatAttr number;
  return matchPattern(value, m_Constant(&number)) ? std::optional(number.getValueAsDouble())
                                                  : std::nullopt;
}

/// Peels post-ops off the end of an epilogue, until only the product is left.
class PostOpMatcher {
public:
  explicit PostOpMatcher(Value product) : product(product) {}

  /// Sets `post` to the op that gives `value`, and returns that op's input; or returns null.
  Value peel(Value value, PostOp &post) const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    auto withConstant = [&](Operation *op, auto describe) -> Value {
      std::optional<double> number = constantOf(op->getOperand(1));
      post.step = describe(number.value_or(0));
      return number ? op->getOperand(0) : Value();
    };
    using Step = library::PostOp;
    Operation *op = value.getDefiningOp();
    if (isa<arith::MaximumFOp>(op))
      return withConstant(op, [&](double low) {
        return low == 0 ? Step{Kind::LeakyRelu, 0, 0} : Step{Kind::Clip, low, infinity};
      });
    if (isa<arith::MinimumFOp>(op))
      return withConstant(op, [&](double high) { return Step{Kind::Clip, -infinity, high}; });
    if (isa<arith::MulFOp>(op))
      return withConstant(op, [](double factor) { return Step{Kind::Linear, factor, 0}; });
    if (isa<arith::AddFOp>(op)) {
      Value input = withConstant(op, [](double shift) { return Step{Kind::Linear, 1, shift}; });
      return input ? input : peelAddend(op, post);
    }
    if (isa<math::TanhOp>(op)) {
      post.step = {Kind::Tanh};
      return op->getOperand(0);
    }
    if (auto select = dyn_cast<arith::SelectOp>(op))
      return peelLeaky(select, post);
    return peelSigmoid(op, post);
  }

  bool isProduct(Value value) const {
    auto read = value.getDefiningOp<nn::ReadOp>();
    return read && read.getTensor() == product;
  }

private:
  Value peelAddend(Operation *sum, PostOp &post) const {
    for (unsigned side : {0, 1}) {
      auto read = sum->getOperand(side).getDefiningOp<nn::ReadOp>();
      if (read && !isProduct(read) && nn::isIdentity(read)) {
        post = {{Kind::Add}, read};
        return sum->getOperand(1 - side);
      }
    }
    return {};
  }

  Value peelLeaky(arith::SelectOp select, PostOp &post) const {
    Value x = select.getTrueValue();
    auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
    auto scaled = select.getFalseValue().getDefiningOp<arith::MulFOp>();
    if (!test || test.getPredicate() != arith::CmpFPredicate::OGT || test.getLhs() != x ||
        constantOf(test.getRhs()) != 0 || !scaled || scaled.getLhs() != x)
      return {};
    if (std::optional<double> slope = constantOf(scaled.getRhs())) {
      post.step = {Kind::LeakyRelu, *slope};
      return x;
    }
    auto slopes = scaled.getRhs().getDefiningOp<nn::ReadOp>();
    int64_t channel = orderOf(product).value_or(Order()).back();
    post = {{Kind::PRelu}, slopes};
    bool perChannel =
        slopes && slopes.getIndices().size() == 1 && slopes.getIndices()[0].asIndex() == channel;
    return perChannel ? x : Value();
  }

  static Value peelSigmoid(Operation *op, PostOp &post) {
    Value x;
    auto denominator = m_Op<arith::AddFOp>(
        m_OneFloat(), m_Op<math::ExpOp>(m_Op<arith::NegFOp>(matchers::m_Any(&x))));
    post.step = {Kind::Sigmoid};
    return matchPattern(op, m_Op<arith::DivFOp>(m_OneFloat(), denominator)) ? x : Value();
  }

  Value product;
};

} // namespace

std::optional<SmallVector<PostOp>> matchPostOps(nn::ComputeOp epilogue, Value product) {
  PostOpMatcher matcher(product);
  SmallVector<PostOp> postOps;
  for (Value value = epilogue.getYielded(); !matcher.isProduct(value);) {
    value = matcher.peel(value, postOps.emplace_back());
    if (!value || postOps.size() > library::maxPostOps)
      return std::nullopt;
  }
  std::ranges::reverse(postOps);
  return postOps;
}

} // namespace remx
