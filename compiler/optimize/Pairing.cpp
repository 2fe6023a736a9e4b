#include "compiler/optimize/Pairing.h"

#include "compiler/optimize/Packing.h"

using namespace mlir;

namespace remx {
namespace {

using nn::Body;
using nn::Combiner;
using nn::Expr;
using nn::Indices;

/// Rounds down to a power of two that has a reciprocal. Zero becomes the smallest such.
Value powerOfTwo(Body &body, Value magnitude) {
  Type i32 = body.builder.getI32Type();
  Value bits = body.make<arith::AndIOp>(body.make<arith::BitcastOp>(i32, magnitude),
                                        body.constant(0x7f800000, i32));
  bits = body.make<arith::MaxSIOp>(bits, body.constant(0x00800000, i32));
  bits = body.make<arith::MinSIOp>(bits, body.constant(0x7e800000, i32));
  return body.make<arith::BitcastOp>(magnitude.getType(), bits);
}

/// `value` or its negation, by a hash of `position`. Activations are mostly positive, and without
/// this their products would pile up into a large sum that then cancels.
Value scatterSign(Body &body, Value value, const Expr &position) {
  Type i32 = body.builder.getI32Type();
  Value hash = body.mul(body.make<arith::TruncIOp>(i32, body.index(position + 1)),
                        body.constant(0x2c1b3c6d, i32));
  hash = body.make<arith::XOrIOp>(hash, body.make<arith::ShRUIOp>(hash, body.constant(12, i32)));
  hash = body.mul(hash, body.constant(0x297a2d39, i32));
  Value negative = body.make<arith::CmpIOp>(arith::CmpIPredicate::slt, hash, body.constant(0, i32));
  return body.make<arith::SelectOp>(negative, body.make<arith::NegFOp>(value), value);
}

} // namespace

PairedWeights pairWeights(Operation *user, Value packed, int64_t steps,
                          ArrayRef<double> rowPowers) {
  nn::Shape shape = nn::shapeOf(packed);
  const Expr &panels = shape[0];
  const Expr &planes = shape[1];
  const Expr &depth = shape[2];
  const Expr &width = shape[3];
  Type f32 = Float32Type::get(user->getContext());

  // Moving each channel's largest weight over to the other operand makes the size of an activation
  // say how much it matters.
  Value depthScales = pack(user, {depth}, [&](Body &body, Indices at) {
    Value largest = body.reduce(Combiner::MaxNumber, {panels, planes, width}, [&](Indices place) {
      return body.make<math::AbsFOp>(body.read(packed, {place[0], place[1], at[0], place[2]}));
    });
    return scatterSign(body, powerOfTwo(body, largest), at[0]);
  });
  auto levelled = [&](Body &body, Indices at, const Expr &k) {
    return body.make<arith::DivFOp>(body.read(packed, {at[0], at[1], k, at[3]}),
                                    body.read(depthScales, k));
  };

  // Each column is scaled to match the rows. Rounding its scale down doubles its power on average.
  Matrix factors(1);
  for (double power : rowPowers)
    factors[0].push_back(2 / (power * double(depth.constantTerm())));
  Value planeFactors = constantMatrix(user, factors);
  Value columnScales = pack(user, {panels, planes, 1, width}, [&](Body &body, Indices at) {
    Value total = body.reduce(Combiner::Add, 0, depth, [&](const Expr &k) {
      Value weight = levelled(body, at, k);
      return body.mul(weight, weight);
    });
    Value factor = body.make<arith::TruncFOp>(f32, body.read(planeFactors, {0, at[1]}));
    return powerOfTwo(body, body.make<math::SqrtOp>(body.mul(total, factor)));
  });
  auto scaled = [&](Body &body, Indices at, const Expr &k) {
    auto divide = [&] {
      return body.make<arith::DivFOp>(levelled(body, at, k),
                                      body.read(columnScales, {at[0], at[1], 0, at[3]}));
    };
    return body.when(depth - 1 - k, divide, body.constant(0, f32));
  };

  Expr rows = nn::max(3 * steps, depth);
  Value weights = pack(user, {panels, planes, rows + 2, width}, [&](Body &body, Indices at) {
    auto correction = [&] {
      Type f64 = body.builder.getF64Type();
      Value total = body.reduce(Combiner::Add, 0, steps, [&](const Expr &step) {
        Value first = body.make<arith::ExtFOp>(f64, scaled(body, at, step));
        return body.mul(first, body.make<arith::ExtFOp>(f64, scaled(body, at, step + steps)));
      });
      return body.make<arith::NegFOp>(body.make<arith::TruncFOp>(f32, total));
    };
    Expr row = at[2] - 1;
    Value value = body.when(-at[2], correction, body.read(columnScales, {at[0], at[1], 0, at[3]}));
    value =
        body.when({row - 3 * steps, rows - 1 - row}, [&] { return scaled(body, at, row); }, value);
    return body.when(
        {row, 3 * steps - 1 - row},
        [&] { return scaled(body, at, nn::mod(row, 3) * steps + nn::floorDiv(row, 3)); }, value);
  });
  return {weights, depthScales};
}

} // namespace remx
