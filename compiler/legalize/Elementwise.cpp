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

/// MXNet multiplies in f32 even where the tensor is f64.
Scalar leakyAsMxnet(Scalar x, Scalar slope) {
  if (!x.isDouble())
    return leaky(x, slope);
  return select(x > 0, x, (x.toFloat(32) * slope.like(x).toFloat(32)).toFloat(64));
}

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

/// MXNet scales by ten at a time, and each step rounds.
Scalar around(Scalar x, int decimals) {
  auto scale = [&](Scalar value, bool grows) {
    for (int step = std::abs(decimals); step > 0; --step)
      value = grows ? value * 10 : value / 10;
    return value;
  };
  if (!x.isFloat())
    return decimals >= 0 ? x : scale(scale(x, false), true);
  return scale(roundEven(scale(x, decimals > 0)), decimals < 0);
}

Scalar nanToNum(Scalar x, ArrayRef<double> replacements, FloatType stored) {
  double largest = APFloat::getLargest(stored.getFloatSemantics()).convertToDouble();
  auto inRange = [&](double value) {
    return std::isfinite(value) ? std::clamp(value, -largest, largest) : value;
  };
  x = select(isNan(x), inRange(replacements[0]), x);
  return select(x == HUGE_VAL, inRange(replacements[1]),
                select(x == -HUGE_VAL, inRange(replacements[2]), x));
}

Scalar test(UnaryKind kind, Scalar x) {
  using enum UnaryKind;
  switch (kind) {
  case IsFinite:
    return abs(x) < HUGE_VAL;
  case IsInf:
    return abs(x) == HUGE_VAL;
  case IsNan:
    return isNan(x);
  default:
    return x == (kind == IsPosInf ? HUGE_VAL : -HUGE_VAL);
  }
}

/// The functions that are exact on integers.
std::optional<Scalar> applyExact(UnaryKind kind, Scalar x, ArrayRef<double> parameters,
                                 Type stored) {
  using enum UnaryKind;
  switch (kind) {
  case Abs:
    return abs(x);
  case Around:
    return around(x, int(parameters[0]));
  case BitwiseNot:
    return stored.isInteger(1) ? x == 0 : ~x;
  case Ceil:
    return x.isFloat() ? x.apply<math::CeilOp>() : x;
  case Clip:
    return clamp(x, parameters[0], parameters[1]);
  case Floor:
    return x.isFloat() ? floor(x) : x;
  case LogicalNot:
    return x == 0;
  case NanToNum:
    return x.isFloat() ? nanToNum(x, parameters, cast<FloatType>(stored)) : x;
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
  // MXNet has its constants in f32, whatever the type of the tensor.
  switch (kind) {
  case Arccos:
    return 2 * atan(sqrt((1 - x) / (1 + x)));
  case Arccosh:
    return select(x > 1e9, log(x) + ln2, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)));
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
  case Cos:
    return cos(x);
  case Cosh:
    return cosh(x);
  case Degrees:
    return x * (180 / pi_v<float>);
  case Digamma:
    return digamma(x);
  case Elu:
    return elu(x, parameters[0]);
  case Erf:
    return erf(x);
  case Erfinv:
    return erfinv(x);
  case Exp:
    return exp(x);
  case Expm1:
    return expm1(x);
  case Gamma:
    return gamma(x);
  case Gammaln:
    return logGamma(x);
  case Gelu:
    return 0.5 * x * (1 + erf(x * (1 / sqrt2)));
  case GeluTanh:
    return 0.5 * x * (1 + tanh(sqrt2 * inv_sqrtpi * x * (1 + 0.044715 * x * x)));
  case HardSigmoid:
    return clamp(x * parameters[0] + parameters[1], 0, 1);
  case Leaky:
    return leakyAsMxnet(x, parameters[0]);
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
    return x * (pi_v<float> / 180);
  case Rcbrt:
    return 1 / cbrt(x);
  case Reciprocal:
    return 1 / x;
  case Rsqrt:
    return 1 / sqrt(x);
  case Selu:
    return 1.05070099F * elu(x, 1.67326324F);
  case Sigmoid:
    return sigmoid(x);
  case Sin:
    return sin(x);
  case Sinh:
    return sinh(x);
  case SmoothL1:
    return smoothL1(x, parameters[0]);
  case Softrelu:
    return softrelu(x);
  case Softsign:
    return x / (1 + abs(x));
  case Sqrt:
    return sqrt(x);
  case Tan:
    return tan(x);
  case Tanh:
    return tanh(x);
  default:
    llvm_unreachable("the other kinds are exact or depend on the shape");
  }
}

Scalar floorDivide(Scalar a, Scalar b) {
  if (a.isFloat())
    return floor(a / b);
  Scalar quotient = a / b;
  return select((b != 0) & (quotient * b != a) & ((a ^ b) < 0), quotient - 1, quotient);
}

/// An amount that is negative, or not less than the width, shifts every bit out.
Scalar shift(BinaryKind kind, Scalar x, Scalar amount) {
  double last = x.type().getIntOrFloatBitWidth() - 1;
  Scalar fits = (amount >= 0) & (amount <= last);
  amount = select(fits, amount, last);
  return kind == BinaryKind::ShiftLeft ? select(fits, x << amount, 0) : x >> amount;
}

Scalar gcd(Scalar a, Scalar b) {
  return a.make<nn::IterativeOp>(a.type(), nn::Iteration::Gcd, ValueRange{a, b});
}

/// MXNet takes these functions of integers in f32.
std::optional<Scalar> combineReal(BinaryKind kind, Scalar a, Scalar b) {
  using enum BinaryKind;
  if (!llvm::is_contained({Arctan2, Hypot, Ldexp, LogAddExp, Power}, kind))
    return std::nullopt;
  if (!a.isFloat()) {
    a = a.toFloat(32);
    b = b.toFloat(32);
  }
  switch (kind) {
  case Arctan2:
    return arctan2(a, b);
  case Hypot:
    return hypot(a, b);
  case Ldexp:
    return a * power(2, b);
  case LogAddExp:
    return max(a, b) + log1p(exp(select(a == b, 0, -abs(a - b))));
  default:
    return power(a, b);
  }
}

Scalar combine(BinaryKind kind, Scalar a, Scalar b) {
  using enum BinaryKind;
  if (std::optional<Scalar> real = combineReal(kind, a, b))
    return *real;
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
  case Maximum:
    return max(a, b);
  case Minimum:
    return min(a, b);
  case Copysign:
    // MXNet compares with zero, so -0 counts as positive.
    return select(((a >= 0) & (b >= 0)) | ((a < 0) & (b < 0)), a, -a);
  case FloorDiv:
    return floorDivide(a, b);
  case Fmax:
    return select((a > b) | isNan(b), a, b);
  case Fmin:
    return select((a < b) | isNan(b), a, b);
  case Fmod:
    return truncatedRemainder(a, b);
  case BitwiseAnd:
    return a & b;
  case BitwiseOr:
    return a | b;
  case BitwiseXor:
    return a ^ b;
  case Gcd:
    return gcd(a, b);
  case Lcm:
    return abs(a / gcd(a, b) * b);
  case ShiftLeft:
  case ShiftRight:
    return shift(kind, a, b);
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
  default:
    llvm_unreachable("the other kinds are real");
  }
}

} // namespace

Value lower(Builder &b, mx::UnaryOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at);
    if (std::optional<Scalar> exact =
            applyExact(op.getKind(), x, op.getParameters(), getElementTypeOrSelf(op.getInput())))
      return *exact;
    if (!x.isFloat())
      x = x.to(b.getF32Type());
    if (op.getKind() >= UnaryKind::IsFinite)
      return test(op.getKind(), x);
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
    if (std::optional<int64_t> exponent = op.getSmallExponent();
        exponent && (x.isFloat() || *exponent >= 0))
      return wholePower(x, *exponent);
    if (op.getKind() == BinaryKind::Power && !op.getReversed() && x.isFloat())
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
    return leakyAsMxnet(x, e.readBroadcast(op.getSlopes(), along).to(x.type()));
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
