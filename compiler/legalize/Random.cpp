// Lowers random operators, and the densities of their distributions.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"
#include "compiler/legalize/Seed.h"

#include <numbers>

using namespace mlir;

namespace remx::legalize {
namespace {

using enum mx::Distribution;

/// A distribution's one or two parameters are `a` and `b`.
Scalar drawCount(Draws &draws, mx::Distribution distribution, Scalar a, Scalar b) {
  switch (distribution) {
  case Binomial:
    return draws.binomial(a, b);
  case NegativeBinomial:
    return draws.poisson(draws.gamma(a) * (1 - b) / b);
  case GeneralizedNegativeBinomial:
    return draws.poisson(select(b == 0, a, draws.gamma(select(b == 0, 1, 1 / b)) * a * b));
  default:
    return draws.poisson(a);
  }
}

Scalar drawReal(Draws &draws, mx::Distribution distribution, Scalar a, Scalar b) {
  unsigned width = a.isDouble() ? 64 : 32;
  switch (distribution) {
  case Bernoulli:
    return draws.uniform(width) < a;
  case Exponential:
    return a * draws.exponential(width);
  case Gamma:
    return draws.gamma(a.toFloat(64)).to(b.type()) * b;
  case Gumbel:
    return a - b * log(draws.exponential(width));
  case Laplace: {
    Scalar side = draws.uniform(width) - 0.5;
    return a + b * copySign(log(1 - 2 * abs(side)), side);
  }
  case Logistic: {
    Scalar u = draws.uniform(width);
    return a + b * log(u / (1 - u));
  }
  case Normal:
    return a + b * draws.normal(width);
  case Pareto:
    return expm1(draws.exponential(width) / a);
  case Power:
    return exp(-draws.exponential(width) / a);
  case Rayleigh:
    return a * sqrt(2 * draws.exponential(width));
  case Uniform:
    return a + (b - a) * draws.uniform(width);
  case Weibull:
    return exp(log(draws.exponential(width)) / a);
  default:
    // Counts are drawn in f64, and need no more than that.
    return drawCount(draws, distribution, a.toFloat(64), b.toFloat(64));
  }
}

/// The parameters line up with the axes before the last `skipped`.
template <typename Op>
Value drawEach(Builder &b, Op op, size_t skipped) {
  Seed seed(b);
  Type type = getElementTypeOrSelf(op.getType()).isF64() ? b.getF64Type() : b.getF32Type();
  if (op.getDistribution() == Integer)
    type = b.getI64Type();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Draws draws = seed.draws(e, at, shapeOf(op.getType()));
    Scalar first = e.readBroadcast(op.getParameters().front(), at.drop_back(skipped)).to(type);
    Scalar last = e.readBroadcast(op.getParameters().back(), at.drop_back(skipped)).to(type);
    return op.getDistribution() == Integer ? first + draws.below(last - first)
                                           : drawReal(draws, op.getDistribution(), first, last);
  });
}

Value randomBits(Builder &b, const Shape &shape) {
  Seed seed(b);
  return compute(b, shape, b.getI64Type(),
                 [&](Element &e, Indices at) { return seed.draws(e, at, shape).bits(); });
}

/// Weights as the f64 rows of a matrix, and how many draws to make from each.
struct Urns {
  Urns(Builder &b, Value tensor, ArrayRef<int64_t> size)
      : rows(nn::product(Indices(shapeOf(tensor)).drop_back())), classes(shapeOf(tensor).back()),
        draws(nn::product(Shape(size.begin(), size.end()))),
        weights(convert(b, nn::reshape(b, tensor, {rows, classes}), b.getF64Type())) {}

  Value runningTotals(Builder &b) const {
    return call(b, {.name = "running_totals",
                    .operands = {weights},
                    .results = {weights.getType()},
                    .items = rows,
                    .cycles = 3 * rows * classes})[0];
  }

  Expr rows, classes, draws;
  Value weights;
};

/// A rough cost of finding one draw among the running totals.
constexpr int64_t searchCycles = 40;

Value drawWithReplacement(Builder &b, const Urns &urns) {
  Value totals = urns.runningTotals(b);
  Value bits = randomBits(b, {urns.rows, urns.draws});
  return call(b, {.name = "categorical",
                  .operands = {totals, bits},
                  .results = {bits.getType()},
                  .items = urns.rows * urns.draws,
                  .cycles = searchCycles * urns.rows * urns.draws})[0];
}

/// A race, in which each class arrives after an exponential time at the rate of its weight.
Value drawDistinct(Builder &b, const Urns &urns) {
  Seed seed(b);
  Shape shape{urns.rows, urns.classes};
  Value times = compute(b, shape, b.getF64Type(), [&](Element &e, Indices at) {
    Scalar weight = e.read(urns.weights, at);
    return select(weight > 0, seed.draws(e, at, shape).exponential(64) / weight, HUGE_VAL);
  });
  Value order = call(b, {.name = "earliest",
                         .operands = {times},
                         .results = {nn::tensorType(shape, b.getI64Type())},
                         .numbers = {urns.draws},
                         .items = urns.rows,
                         .cycles = urns.rows * (urns.classes + searchCycles * urns.draws)})[0];
  return nn::gather(b, order, {urns.rows, urns.draws}, [](Indices at) { return Shape(at); });
}

Scalar logNegativeBinomial(Scalar x, Scalar successes, Scalar chance) {
  return logGamma(x + successes) - logGamma(x + 1) - logGamma(successes) + successes * log(chance) +
         x * log(1 - chance);
}

Scalar logDensity(mx::Distribution distribution, Scalar x, Scalar a, Scalar b) {
  switch (distribution) {
  case Exponential:
    return log(a) - a * x;
  case Gamma:
    return a * log(b) + (a - 1) * log(x) - b * x - logGamma(a);
  case GeneralizedNegativeBinomial:
    return logNegativeBinomial(x, 1 / b, 1 / (a * b + 1));
  case NegativeBinomial:
    return logNegativeBinomial(x, a, b);
  case Normal:
    // MXNet has pi in f32.
    return -0.5 * wholePower((x - a) / b, 2) - log(std::sqrt(2.0 * std::numbers::pi_v<float>) * b);
  case Poisson:
    return x * log(a) - logGamma(x + 1) - a;
  case Uniform:
    // MXNet does not look at whether the sample is between the bounds.
    return -log(b - a);
  default:
    llvm_unreachable("the verifier admits no other");
  }
}

Scalar logDirichlet(Element &e, Value samples, Value concentrations, Indices at) {
  Shape shape = shapeOf(concentrations);
  auto concentration = [&](const Expr &k) {
    return e.read(concentrations, join(at.take_front(shape.size() - 1), k));
  };
  Scalar terms = e.reduce(Combiner::Add, 0, shape.back(), [&](const Expr &k) {
    Scalar alpha = concentration(k);
    return (alpha - 1) * log(e.read(samples, join(at, k))) - logGamma(alpha);
  });
  return terms + logGamma(e.reduce(Combiner::Add, 0, shape.back(), concentration));
}

} // namespace

Value lower(Builder &b, mx::RandomOp op) {
  bool sizeIsLast = op.getAxes() == mx::DrawnAxes::Last && op.getSize();
  return drawEach(b, op, sizeIsLast ? op.getSize()->size() : 0);
}

Value lower(Builder &b, mx::RandomLikeOp op) { return drawEach(b, op, 0); }

Values lower(Builder &b, mx::CategoricalOp op) {
  Urns urns(b, op.getWeights(), op.getSize());
  Value positions = op.getDistinct() ? drawDistinct(b, urns) : drawWithReplacement(b, urns);
  Value logarithms = compute(
      b, shapeOf(positions), getElementTypeOrSelf(op.getWeights()), [&](Element &e, Indices at) {
        return log(e.read(urns.weights, {at[0], Expr::operand(0)}, e.read(positions, at)));
      });
  Shape shape = shapeOf(op.getPositions());
  return {nn::reshape(b, positions, shape), nn::reshape(b, logarithms, shape)};
}

Value lower(Builder &b, mx::MultinomialOp op) {
  Urns urns(b, op.getProbabilities(), op.getSize());
  Value trials =
      compute(b, Indices(shapeOf(op.getProbabilities())).drop_back(), b.getI64Type(),
              [&](Element &e, Indices at) { return e.readBroadcast(op.getTrials(), at); });
  Expr draws = urns.rows * urns.draws;
  Value counts =
      call(b, {.name = "multinomial",
               .operands = {urns.runningTotals(b), randomBits(b, {urns.rows, urns.draws}),
                            nn::reshape(b, trials, urns.rows)},
               .results = {nn::tensorType({draws, urns.classes}, b.getI64Type())},
               .items = draws,
               .cycles = searchCycles * draws * urns.classes})[0];
  return nn::reshape(b, counts, shapeOf(op.getType()));
}

Value lower(Builder &b, mx::ShuffleOp op) {
  Seed seed(b);
  Expr length = shapeOf(op.getType())[0];
  Value places = compute(b, length, b.getI64Type(), [&](Element &e, Indices at) {
    return seed.draws(e, at, length).below(e.index(at[0] + 1));
  });
  Value order = call(b, {.name = "permutation",
                         .operands = {places},
                         .results = {places.getType()},
                         .cycles = 4 * length})[0];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.read(op.getInput(), replaceAt(at, 0, Expr::operand(0)), e.read(order, at[0]));
  });
}

Values lower(Builder &b, mx::UniqueZipfianOp op) {
  int64_t rows = op.getShape()[0];
  auto slots = int64_t(llvm::PowerOf2Ceil(2 * op.getShape()[1]));
  ResultRange results = call(b, {.name = "unique_zipfian",
                                 .operands = {randomBits(b, {rows})},
                                 .results = {op.getSamples().getType(), op.getTries().getType(),
                                             nn::tensorType({rows, slots}, b.getI64Type())},
                                 .numbers = {op.getLimit()},
                                 .items = rows,
                                 .cycles = searchCycles * rows * slots});
  return {results[0], results[1]};
}

Value lower(Builder &b, mx::DensityOp op) {
  Value first = op.getParameters().front();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Indices row = at.take_front(shapeOf(first).size());
    Scalar logarithm = op.getDistribution() == Dirichlet
                           ? logDirichlet(e, op.getSamples(), first, at)
                           : logDensity(op.getDistribution(), e.read(op.getSamples(), at),
                                        e.read(first, row), e.read(op.getParameters().back(), row));
    return op.getLog() ? logarithm : exp(logarithm);
  });
}

} // namespace remx::legalize
