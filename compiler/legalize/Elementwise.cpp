// Lowers elementwise operators.
#include "compiler/legalize/Lowerings.h"

#include <numbers>

using namespace mlir;

namespace remx::legalize {
namespace {

using mx::BinaryKind;
using mx::UnaryKind;

// The optimiser recognises relu, clip, `leaky` and `sigmoid` by their exact form.
Scalar leaky(Scalar x, Scalar slope) { return select(x > 0, x, x * slope); }
Scalar sigmoid(Scalar x) { return 1 / (1 + exp(-x)); }

Scalar elu(Scalar x, double alpha) { return select(x > 0, x, alpha * expm1(x)); }
Scalar softrelu(Scalar x) { return select(x > 20, x, log1p(exp(x))); }

/// MXNet sends halves toward minus infinity.
Scalar rint(Scalar x) {
  Scalar down = floor(x);
  Scalar up = x.apply<math::CeilOp>();
  return select(x - down <= up - x, down, up);
}

Scalar smoothL1(Scalar x, double sigma) {
  double knee = 1 / (sigma * sigma);
  return select(abs(x) > knee, abs(x) - 0.5 * knee, 0.5 * sigma * sigma * x * x);
}

/// The functions that are exact on integers.
std::optional<Scalar> applyExact(UnaryKind kind, Scalar x, ArrayRef<double> parameters) {
  using enum UnaryKind;
  switch (kind) {
  case Abs:
    return abs(x);
  case Ceil:
    return x.isFloat() ? x.apply<math::CeilOp>() : x;
  case Clip:
    return clamp(x, parameters[0], parameters[1]);
  case Floor:
    return x.isFloat() ? floor(x) : x;
  case LogicalNot:
    return x == 0;
  case Negative:
    return -x;
  case Relu:
    return max(x, 0);
  case Rint:
    return x.isFloat() ? rint(x) : x;
  case Round:
    return x.isFloat() ? x.apply<math::RoundOp>() : x;
  case Sign:
    return (x > 0).to(x.type()) - (x < 0).to(x.type());
  case Square:
    return x * x;
  case Trunc:
    return x.isFloat() ? x.apply<math::TruncOp>() : x;
  default:
    return std::nullopt;
  }
}

Scalar applyReal(UnaryKind kind, Scalar x, ArrayRef<double> parameters) {
  using enum UnaryKind;
  using namespace std::numbers;
  switch (kind) {
  case Arccos:
    return 2 * atan(sqrt((1 - x) / (1 + x)));
  case Arccosh:
    return log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1));
  case Arcsin:
    return atan(x / sqrt((1 - x) * (1 + x)));
  case Arcsinh:
    return arcsinh(x);
  case Arctan:
    return atan(x);
  case Arctanh:
    return 0.5 * (log1p(x) - log1p(-x));
  case Cbrt:
    return cbrt(x);
  case Cosh:
    return 0.5 * (exp(x) + exp(-x));
  case Degrees:
    return x * (180 / pi);
  case Elu:
    return elu(x, parameters[0]);
  case Erf:
    return x.apply<math::ErfOp>();
  case Exp:
    return exp(x);
  case Expm1:
    return expm1(x);
  case Gelu:
    return 0.5 * x * (1 + (x * (1 / sqrt2)).apply<math::ErfOp>());
  case GeluTanh:
    return 0.5 * x * (1 + tanh(sqrt2 * inv_sqrtpi * x * (1 + 0.044715 * x * x)));
  case HardSigmoid:
    return clamp(x * parameters[0] + parameters[1], 0, 1);
  case Leaky:
    return leaky(x, parameters[0]);
  case Log:
    return log(x);
  case Log10:
    return log(x) * log10e;
  case Log1p:
    return log1p(x);
  case Log2:
    return x.apply<math::Log2Op>();
  case LogSigmoid:
    return -softrelu(-x);
  case Mish:
    return x * tanh(softrelu(x));
  case Radians:
    return x * (pi / 180);
  case Rcbrt:
    return 1 / cbrt(x);
  case Reciprocal:
    return 1 / x;
  case Rsqrt:
    return 1 / sqrt(x);
  case Selu:
    return 1.0507009873554805 * elu(x, 1.6732632423543772);
  case Sigmoid:
    return sigmoid(x);
  case Sinh:
    return 0.5 * (expm1(x) - expm1(-x));
  case SmoothL1:
    return smoothL1(x, parameters[0]);
  case Softrelu:
    return softrelu(x);
  case Softsign:
    return x / (1 + abs(x));
  case Sqrt:
    return sqrt(x);
  case Tanh:
    return tanh(x);
  default:
    llvm_unreachable("the other kinds are exact or depend on the shape");
  }
}

Scalar combine(BinaryKind kind, Scalar a, Scalar b) {
  using enum BinaryKind;
  switch (kind) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case Div:
    return a / b;
  case Mod:
    return a % b;
  case Power:
    return power(a, b);
  case Maximum:
    return max(a, b);
  case Minimum:
    return min(a, b);
  case Hypot:
    return hypot(a, b);
  case Equal:
    return a == b;
  case NotEqual:
    return a != b;
  case Greater:
    return a > b;
  case GreaterEqual:
    return a >= b;
  case Lesser:
    return a < b;
  case LesserEqual:
    return a <= b;
  case LogicalAnd:
    return (a != 0) & (b != 0);
  case LogicalOr:
    return (a != 0) | (b != 0);
  case LogicalXor:
    return (a != 0) ^ (b != 0);
  }
  llvm_unreachable("all kinds are covered");
}

} // namespace

Value lower(Builder &b, mx::UnaryOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at);
    if (std::optional<Scalar> exact = applyExact(op.getKind(), x, op.getParameters()))
      return *exact;
    if (!x.isFloat())
      x = x.to(b.getF32Type());
    if (op.getKind() == UnaryKind::DivSqrtDim)
      return x / sqrt(e.number(shapeOf(op.getInput()).back(), x.type()));
    return applyReal(op.getKind(), x, op.getParameters());
  });
}

Value lower(Builder &b, mx::BinaryOp op) {
  Type common = workingType(
      op.getCommonType(getElementTypeOrSelf(op.getLhs()), getElementTypeOrSelf(op.getRhs())));
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar lhs = e.readBroadcast(op.getLhs(), at).to(common);
    return combine(op.getKind(), lhs, e.readBroadcast(op.getRhs(), at).to(common));
  });
}

Value lower(Builder &b, mx::ScalarOp op) {
  Type common = op.getCommonType(getElementTypeOrSelf(op.getInput()));
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at).to(workingType(common));
    if (std::optional<int64_t> exponent = op.getSmallExponent())
      return wholePower(x, *exponent);
    if (op.getKind() == BinaryKind::Power && !op.getReversed())
      return power(x, op.getScalar());
    Scalar number = e.constant(op.getScalar(), common);
    return op.getReversed() ? combine(op.getKind(), number, x) : combine(op.getKind(), x, number);
  });
}

Value lower(Builder &b, mx::PReluOp op) {
  size_t rank = shapeOf(op.getSlopes()).size();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at);
    Indices along = at.slice(mx::PReluOp::getFirstAxis(at.size(), rank), rank);
    return leaky(x, e.readBroadcast(op.getSlopes(), along).to(x.type()));
  });
}

Value lower(Builder &b, mx::CastOp op) {
  return convert(b, op.getInput(), getElementTypeOrSelf(op.getType()));
}

Values lower(Builder &b, mx::MulticastOp op) {
  Values values;
  for (auto [input, output] : llvm::zip(op.getInputs(), op.getOutputs()))
    values.push_back(convert(b, input, getElementTypeOrSelf(output)));
  return values;
}

Value lower(Builder &b, mx::WhereOp op) {
  size_t rank = shapeOf(op.getCondition()).size();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar chosen =
        e.readBroadcast(op.getCondition(), op.getNumpy() ? at : at.take_front(rank)) != 0;
    Scalar whereTrue = e.readBroadcast(op.getWhereTrue(), at);
    return select(chosen, whereTrue, e.readBroadcast(op.getWhereFalse(), at));
  });
}

} // namespace remx::legalize
