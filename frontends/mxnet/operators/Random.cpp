// Imports random operators.
#include "frontends/mxnet/Tensor.h"
#include "frontends/mxnet/Variables.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::Distribution;
using mx::DrawnAxes;

enum class Domain : uint8_t { Any, NonNegative, Positive, Probability, Rate };
using enum Domain;

/// A parameter of a distribution. A `Rate` is positive, and becomes the scale that is its inverse.
struct Parameter {
  const char *key;
  Domain domain = Any;
  double otherwise = 1;

  Value fromAttribute(Call &call) const {
    double value = call.single(key, otherwise);
    bool isPositive = value > 0 || (value == 0 && domain != Positive && domain != Rate);
    if (domain != Any && (!isPositive || (domain == Probability && value > 1)))
      call.refuse(fmt::format("attribute '{}' is out of range at {}", key, float(value)));
    return call.number(domain == Rate ? 1 / value : value);
  }

  Value fromTensor(Call &call, Value tensor) const {
    return domain == Rate ? Tensor(call, tensor).asFloat64().map(mx::UnaryKind::Reciprocal)
                          : tensor;
  }

  /// Only in NumPy mode does MXNet look at the values of a tensor.
  Value checked(const Tensor &tensor) const {
    if (domain == Any)
      return tensor;
    Tensor faults = domain == Positive ? tensor <= 0 : tensor < 0;
    return tensor.unless(domain == Probability ? faults | (tensor > 1) : faults,
                         fmt::format("parameter '{}' is out of range", key));
  }
};
using Parameters = std::vector<Parameter>;

SmallVector<Value> fromAttributes(Call &call, const Parameters &parameters) {
  return llvm::map_to_vector(parameters, [&](const Parameter &x) { return x.fromAttribute(call); });
}

Value draw(Call &call, Distribution distribution, ValueRange parameters, DrawnAxes axes,
           const std::optional<Ints> &size, Type otherwise = {}) {
  return call.make<mx::RandomOp>(distribution, parameters, axes,
                                 size ? call.builder.getDenseI64ArrayAttr(*size) : nullptr,
                                 call.dtype(otherwise ? otherwise : call.builder.getF32Type()));
}

std::optional<Ints> declaredSize(Call &call) {
  return call.has("shape") ? markUnknownExtents(call.graph, call.tuple("shape")) : std::nullopt;
}

/// The three forms of a distribution from before NumPy mode.
void addLegacy(std::vector<Operator> &table, const char *names, const char *likeNames,
               const char *tensorNames, Distribution distribution, const Parameters &parameters) {
  table.push_back({names, [=](Call &call) {
                     return draw(call, distribution, fromAttributes(call, parameters),
                                 DrawnAxes::All, declaredSize(call));
                   }});
  auto like = [=](Call &call) {
    return call.make<mx::RandomLikeOp>(distribution, call.input(),
                                       fromAttributes(call, parameters));
  };
  table.push_back({likeNames, like, {Slot::Through}});
  table.push_back({tensorNames, [=](Call &call) {
                     SmallVector<Value> tensors;
                     for (auto [position, parameter] : llvm::enumerate(parameters))
                       tensors.push_back(parameter.fromTensor(call, call.input(position)));
                     return draw(call, distribution, tensors, DrawnAxes::Last,
                                 call.tuple("shape", Ints()));
                   }});
}

Value drawNumpy(Call &call, Distribution distribution, ValueRange parameters, bool prepends) {
  Ints size = call.tuple("size", Ints());
  // MXNet 2.0 marks a size that comes before the parameters' axes by a leading -2.
  if (!size.empty() && size.front() == -2) {
    size.erase(size.begin());
    prepends = true;
  }
  bool isWhole = call.has("size") && !prepends;
  return draw(call, distribution, parameters, isWhole ? DrawnAxes::All : DrawnAxes::First, size);
}

/// Each parameter that is no attribute is the next input.
ImportFn numpy(Distribution distribution, const Parameters &parameters, bool prepends = false) {
  return [=](Call &call) {
    size_t next = 0;
    auto values = llvm::map_to_vector(parameters, [&](const Parameter &parameter) {
      bool isInput = !call.has(parameter.key) && next < call.node.inputs.size();
      return isInput ? parameter.checked(Tensor::input(call, next++))
                     : parameter.fromAttribute(call);
    });
    return drawNumpy(call, distribution, values, prepends);
  };
}

Value bernoulli(Call &call) {
  bool isLogit = call.flag("is_logit");
  Parameter parameter = isLogit ? Parameter{"logit"} : Parameter{"prob", Probability};
  call.ignore({"prob", "logit"});
  Value chance = call.has(parameter.key) ? parameter.fromAttribute(call)
                                         : parameter.checked(Tensor::input(call));
  if (isLogit)
    chance = call.make<mx::UnaryOp>(mx::UnaryKind::Sigmoid, chance);
  return drawNumpy(call, Distribution::Bernoulli, chance, /*prepends=*/false);
}

Value drawIntegers(Call &call, double low, double high, const std::optional<Ints> &size,
                   Type otherwise) {
  if (!(low < high))
    call.refuse(fmt::format("there is no integer from {} up to {}", low, high));
  return draw(call, Distribution::Integer, {call.number(low), call.number(high)}, DrawnAxes::All,
              size, otherwise);
}

Value randint(Call &call) {
  // A double holds every integer up to there.
  for (const char *key : {"low", "high"})
    call.demand(key, std::abs(call.real(key)) <= 0x1p53);
  return drawIntegers(call, call.real("low"), call.real("high"), declaredSize(call),
                      call.builder.getI32Type());
}

mx::CategoricalOp drawPositions(Call &call, Value weights, const Ints &size, bool distinct,
                                bool numpy) {
  return call.builder.create<mx::CategoricalOp>(call.unknown(), call.unknown(), weights, size,
                                                distinct, numpy);
}

Outputs categorical(Call &call) {
  mx::CategoricalOp drawn = drawPositions(call, call.input(), call.tuple("shape", Ints()),
                                          /*distinct=*/false, /*numpy=*/false);
  Outputs outputs =
      call.make<mx::CastOp>(drawn.getPositions(), call.dtype(call.builder.getI32Type()));
  if (call.flag("get_prob"))
    outputs.push_back(drawn.getLogarithms());
  return outputs;
}

std::vector<std::string> categoricalOutputs(const Node &node) {
  return unnamedOutputs(parseFlag(node.find("get_prob").value_or("0")).value_or(false) ? 2 : 1);
}

/// MXNet 2.0 gave this name to an operator of two inputs that counts.
Outputs sampleMultinomial(Call &call) {
  if (call.node.inputs.size() != 2)
    return categorical(call);
  Value counts =
      call.make<mx::MultinomialOp>(call.input(), call.input(1), call.tuple("shape", Ints()));
  return call.make<mx::CastOp>(counts, call.dtype(call.builder.getI32Type()));
}

Value numpyMultinomial(Call &call) {
  int64_t trials = call.integer("n");
  call.demand("n", trials >= 0);
  Value probabilities = call.has("pvals") ? call.numbers(call.reals("pvals", 0)) : call.input();
  return call.make<mx::MultinomialOp>(call.number(double(trials)), probabilities,
                                      call.tuple("size", Ints()));
}

/// Gives positions. Where `a` is no attribute, it is the first input, and only its length counts.
Value choice(Call &call) {
  Ints size = call.tuple("size", Ints());
  bool replaces = call.flag("replace", true);
  Type real = call.builder.getF32Type();
  Value weights;
  if (call.flag("weighted")) {
    weights = call.input(call.has("a") ? 0 : 1);
  } else if (!call.has("a")) {
    Value along = call.make<mx::ArangeLikeOp>(call.input(), 0.0, 1.0, /*repeat=*/1,
                                              call.builder.getI64IntegerAttr(0));
    weights = call.make<mx::FillLikeOp>(call.make<mx::CastOp>(along, real), 1.0);
  } else if (replaces) {
    return drawIntegers(call, 0, double(call.integer("a")), size, call.builder.getI64Type());
  } else {
    call.demand("a", call.integer("a") > 0);
    weights = call.make<mx::FillOp>(1.0, Ints{call.integer("a")}, real);
  }
  return drawPositions(call, weights, size, !replaces, /*numpy=*/true).getPositions();
}

Value shuffle(Call &call) { return call.make<mx::ShuffleOp>(call.input()); }

Outputs uniqueZipfian(Call &call) {
  return {call.builder
              .create<mx::UniqueZipfianOp>(call.unknown(), call.unknown(),
                                           call.integer("range_max"), call.tuple("shape"))
              .getResults()};
}

Operator density(const char *names, Distribution distribution) {
  return {names, [=](Call &call) {
            return call.make<mx::DensityOp>(distribution, call.input(), call.inputs().drop_front(),
                                            call.flag("is_log"));
          }};
}

/// For the samplers that have a hidden second output.
std::vector<std::string> firstOfTwo(const Node &) { return numberedOutputs(1); }

} // namespace

std::vector<Operator> randomOperators() {
  using enum Distribution;
  const Parameters bounds{{"low", Any, 0}, {"high"}};
  const Parameters locationAndScale{{"loc", Any, 0}, {"scale", NonNegative}};
  const Parameters scale{{"scale", NonNegative}};
  const Parameters exponent{{"a", Positive}};
  std::vector<Operator> table = {
      {"_random_randint random_randint _npi_random_randint", randint},
      {"_sample_categorical sample_categorical _npx__random_categorical",
       categorical,
       {},
       categoricalOutputs},
      {"_sample_multinomial sample_multinomial _npx__random_multinomial",
       sampleMultinomial,
       {},
       categoricalOutputs},
      {"_sample_unique_zipfian",
       uniqueZipfian,
       {},
       [](const Node &) { return numberedOutputs(2); }},
      {"_shuffle shuffle _npi_shuffle", shuffle, {Slot::Through}},

      {"_npi_bernoulli", bernoulli},
      {"_npi_choice", choice},
      {"_npi_exponential", numpy(Exponential, scale), {}, firstOfTwo},
      {"_npi_gamma", numpy(Gamma, {{"shape", Positive}, {"scale", Positive}})},
      {"_npi_gumbel", numpy(Gumbel, locationAndScale), {}, firstOfTwo},
      {"_npi_laplace", numpy(Laplace, locationAndScale)},
      {"_npi_logistic", numpy(Logistic, locationAndScale), {}, firstOfTwo},
      {"_npi_multinomial", numpyMultinomial},
      {"_npi_normal", numpy(Normal, locationAndScale), {}, firstOfTwo},
      {"_npi_normal_n", numpy(Normal, locationAndScale, /*prepends=*/true), {}, firstOfTwo},
      {"_npi_pareto", numpy(Pareto, exponent), {}, firstOfTwo},
      {"_npi_powerd", numpy(Power, exponent)},
      {"_npi_rayleigh", numpy(Rayleigh, scale), {}, firstOfTwo},
      {"_npi_uniform", numpy(Uniform, bounds)},
      {"_npi_uniform_n", numpy(Uniform, bounds, /*prepends=*/true)},
      {"_npi_weibull", numpy(Weibull, exponent), {}, firstOfTwo},

      density("_random_pdf_dirichlet random_pdf_dirichlet", Dirichlet),
      density("_random_pdf_exponential random_pdf_exponential", Exponential),
      density("_random_pdf_gamma random_pdf_gamma", Gamma),
      density("_random_pdf_generalized_negative_binomial random_pdf_generalized_negative_binomial",
              GeneralizedNegativeBinomial),
      density("_random_pdf_negative_binomial random_pdf_negative_binomial", NegativeBinomial),
      density("_random_pdf_normal random_pdf_normal", Normal),
      density("_random_pdf_poisson random_pdf_poisson", Poisson),
      density("_random_pdf_uniform random_pdf_uniform", Uniform),
  };
  addLegacy(table, "_random_binomial random_binomial", "_random_binomial_like",
            "_sample_binomial sample_binomial", Binomial, {{"n", NonNegative}, {"p", Probability}});
  addLegacy(table, "_random_exponential random_exponential", "_random_exponential_like",
            "_sample_exponential sample_exponential", Exponential, {{"lam", Rate}});
  addLegacy(table, "_random_gamma random_gamma", "_random_gamma_like", "_sample_gamma sample_gamma",
            Gamma, {{"alpha", Positive}, {"beta", Positive}});
  addLegacy(table, "_random_generalized_negative_binomial random_generalized_negative_binomial",
            "_random_generalized_negative_binomial_like",
            "_sample_generalized_negative_binomial sample_generalized_negative_binomial",
            GeneralizedNegativeBinomial, {{"mu", NonNegative}, {"alpha", NonNegative}});
  addLegacy(table, "_random_negative_binomial random_negative_binomial",
            "_random_negative_binomial_like", "_sample_negative_binomial sample_negative_binomial",
            NegativeBinomial, {{"k", NonNegative}, {"p", Probability}});
  addLegacy(table, "_random_normal normal random_normal", "_random_normal_like",
            "_sample_normal sample_normal", Normal, locationAndScale);
  addLegacy(table, "_random_poisson random_poisson _npx_scalar_poisson", "_random_poisson_like",
            "_sample_poisson sample_poisson _npx_tensor_poisson", Poisson, {{"lam", NonNegative}});
  addLegacy(table, "_random_uniform uniform random_uniform", "_random_uniform_like",
            "_sample_uniform sample_uniform", Uniform, bounds);
  return table;
}

} // namespace remx::mxnet
