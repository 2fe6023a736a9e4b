// Imports the conversions to and from quantised tensors, and the unfused operators on them.
#include "frontends/mxnet/Quantized.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Outputs importAs(Call &call, StringRef name, ValueRange inputs) {
  return call.importWith(inputs, findOperator(name)->import);
}

bool wantsUnsigned(Call &call, const char *otherwise) {
  bool isNonNegative = call.has("max_calib_range") && call.single("min_calib_range", -1) >= 0;
  return call.choice<bool>("out_type", {{"int8", false}, {"uint8", true}, {"auto", isNonNegative}},
                           otherwise);
}

Tensor wholeSteps(Call &call, bool isUnsigned) {
  return single(call, isUnsigned ? wholeUnsignedSteps : wholeSignedSteps);
}

Outputs quantize(Call &call) {
  bool isUnsigned = wantsUnsigned(call, "uint8");
  Range range = Range::input(call, 1);
  Tensor scaled =
      asFloat32(Tensor::input(call)) * scaleFor(wholeSteps(call, isUnsigned), range.bound());
  return Quantized{saturate(scaled, byteType(call, isUnsigned)),
                   isUnsigned ? range : Range::within(range.bound())}
      .outputs();
}

/// Bytes pass through as they are.
Outputs quantizeV2(Call &call) {
  bool isUnsigned = wantsUnsigned(call, "int8");
  Tensor input = Tensor::input(call);
  Tensor real = asFloat32(input);
  std::optional<Range> calibrated = Range::calibrated(call);
  Range range = calibrated ? *calibrated : Range::of(real);
  Range ofFloats = isUnsigned ? range : Range::within(range.bound());
  Range ofBytes = calibrated.value_or(
      Range{byType(input, {-signedSteps, 0, 0}), byType(input, {signedSteps, unsignedSteps, 0})});

  Tensor isFloat = byType(input, {0, 0, 1});
  Tensor scale = scaleFor(single(call, isUnsigned ? unsignedSteps : signedSteps), range.bound());
  return Quantized{
      saturate(real * isFloat.where(scale, single(call, 1)), byteType(call, isUnsigned), input),
      {isFloat.where(ofFloats.min, ofBytes.min), isFloat.where(ofFloats.max, ofBytes.max)}}
      .outputs();
}

Outputs quantizeAsymmetric(Call &call) {
  Tensor input = Tensor::input(call);
  Tensor real = asFloat32(input);
  Range range = Range::calibrated(call).value_or(Range::of(real));
  Tensor isFloat = byType(input, {0, 0, 1});
  Tensor scale =
      isFloat.where(scaleFor(wholeSteps(call, true), range.max - range.min), single(call, 1));
  Tensor shift =
      isFloat.where(wholeSteps(call, true) - range.max * scale, byType(input, {128, 0, 0}));
  return ValueRange{saturate(real * scale + shift, byteType(call, true)), scale, shift};
}

Value dequantize(Call &call) {
  call.choice<bool>("out_type", {{"float32", true}}, "float32");
  return Quantized::input(call, 0, 1).real();
}

Outputs requantize(Call &call) {
  bool isUnsigned = wantsUnsigned(call, "int8");
  Tensor sums = asFloat32(Tensor::input(call));
  Tensor step = Range::input(call, 1).bound() / int32Steps;
  std::optional<Range> calibrated = Range::calibrated(call);
  Tensor bound = calibrated
                     ? calibrated->bound()
                     : sums.map(mx::UnaryKind::Abs).reduce(mx::ReduceKind::Max).reshape({1}) * step;
  Tensor scaled = sums * (step * scaleFor(wholeSteps(call, isUnsigned), bound));
  return Quantized{saturate(scaled, byteType(call, isUnsigned)),
                   isUnsigned ? Range{single(call, 0), bound} : Range::within(bound)}
      .outputs();
}

/// The operator `name` on the integers of the first `count` inputs. The range that follows stays.
ImportFn onIntegers(const char *name, size_t count = 1) {
  return [=](Call &call) {
    auto inputs = llvm::map_to_vector(llvm::seq(count), [&](size_t at) { return call.input(at); });
    return Quantized{{call, importAs(call, name, inputs).front()}, Range::input(call, count)}
        .outputs();
  };
}

Outputs activation(Call &call) {
  call.choice<bool>("act_type", {{"relu", true}});
  return onIntegers("Activation")(call);
}

Outputs pooling(Call &call) {
  if (call.choice<bool>("pool_type", {{"max", true}, {"avg", false}}, "max"))
    return onIntegers("Pooling")(call);
  Quantized x = Quantized::input(call, 0, 1);
  Tensor mean(call, importAs(call, "Pooling", asFloat32(x.data)).front());
  // Unlike the float operator, this one counts what overhangs the padding too.
  if (auto pool = mean.getDefiningOp<mx::PoolingOp>(); pool && !pool.getExcludePad()) {
    pool.setKind(mx::PoolKind::Sum);
    mean = mean / double(ShapedType::getNumElements(pool.getKernel()));
  }
  return Quantized{saturate(mean, byteType(call, false), x.data), x.range}.outputs();
}

/// A tensor of uint8 if all of `parts` are, and else of int8.
Tensor ofCommonType(Call &call, ArrayRef<Quantized> parts) {
  return saturate(single(call, 0), byteType(call, false),
                  llvm::map_to_vector(parts, [](const Quantized &x) -> Value { return x.data; }));
}

Outputs concat(Call &call) {
  auto parts = Quantized::inputs(call, std::max<size_t>(call.node.inputs.size() / 3, 1));
  Quantized whole{ofCommonType(call, parts), {single(call, 0), single(call, 0)}};
  for (const Quantized &part : parts)
    whole.range = {whole.range.min.combine(mx::BinaryKind::Minimum, part.range.min),
                   whole.range.max.combine(mx::BinaryKind::Maximum, part.range.max)};
  auto rescale = [&](const Quantized &part) {
    return saturate(asFloat32(part.data) * (whole.scale() / part.scale()), byteType(call, false),
                    whole.data);
  };
  whole.data = Tensor::concat(llvm::map_to_vector(parts, rescale), call.integer("dim", 1));
  return whole.outputs();
}

/// With `inTwoSteps`, an unsigned term beside a signed one is first requantised alone.
template <bool inTwoSteps>
Outputs add(Call &call) {
  auto terms = Quantized::inputs(call, 2);
  std::optional<Range> calibrated = Range::calibrated(call);
  if (!calibrated) {
    Tensor bound = terms[0].range.bound() + terms[1].range.bound();
    auto scaled = [&](const Quantized &term) {
      Tensor steps = byType(term.data, {signedSteps, unsignedSteps});
      return asFloat32(term.data) * (term.range.bound() * int32Steps / (bound * steps));
    };
    return Quantized{saturate(scaled(terms[0]) + scaled(terms[1]), call.builder.getI32Type()),
                     Range::within(bound)}
        .outputs();
  }
  Quantized sum{ofCommonType(call, terms), *calibrated};
  Type int8 = byteType(call, false);
  auto scaled = [&](const Quantized &term) {
    Tensor steps = asFloat32(term.data) * (sum.scale() / term.scale());
    return (byType(term.data, {0, inTwoSteps ? 1 : 0}) * byType(sum.data, {1, 0}))
        .where(asFloat32(saturate(steps, int8)), steps);
  };
  sum.data = saturate(scaled(terms[0]) + scaled(terms[1]), int8, sum.data);
  return sum.outputs();
}

Outputs multiply(Call &call) {
  auto factors = Quantized::inputs(call, 2);
  Tensor product = asFloat32(factors[0].data) * asFloat32(factors[1].data);
  std::optional<Range> calibrated = Range::calibrated(call);
  auto times = [&](const Tensor &scale) {
    return product * (scale / factors[0].scale() / factors[1].scale());
  };
  if (call.flag("enable_float_output"))
    return times(single(call, 1));
  if (!calibrated)
    return Quantized{product.as(call.builder.getI32Type()), productRange(factors[0], factors[1])}
        .outputs();
  Tensor scaled = times(scaleFor(single(call, signedSteps), calibrated->bound()));
  return Quantized{saturate(scaled.map(mx::UnaryKind::Trunc), byteType(call, false)), *calibrated}
      .outputs();
}

template <bool rectifies>
Outputs batchNorm(Call &call) {
  // This operator uses gamma even where it is said to be fixed.
  call.ignore({"momentum", "use_global_stats", "fix_gamma", "output_mean_var"});
  Quantized x = Quantized::input(call, 0, 5);
  x.data = saturate(asFloat32(x.data) * byType(x.data, {1, signedSteps / unsignedSteps}),
                    byteType(call, false));
  // MXNet folds the statistics itself, and oneDNN then adds epsilon to a variance of 1.
  double eps = call.real("eps", 1e-3F);
  Tensor y = (x.real() / std::sqrt(1 + eps))
                 .apply<mx::BatchNormOp>(call.input(1), call.input(2), call.input(3), call.input(4),
                                         call.integer("axis", 1), eps, /*fixGamma=*/false);
  Range range{single(call, call.single("min_calib_range")),
              single(call, call.single("max_calib_range"))};
  return Quantized::from(call, rectifies ? y.map(mx::UnaryKind::Relu) : y, range, false).outputs();
}

/// The sums of the operator `name`, which is imported as one `Op`.
template <typename Op>
Tensor integerProduct(Call &call, StringRef name, ArrayRef<Quantized> operands, Value bias) {
  SmallVector<Value> inputs{operands[0].data, operands[1].data, bias};
  Tensor sums(call, importAs(call, name, inputs).front());
  auto product = sums.getDefiningOp<Op>();
  call.demand("layout", product != nullptr);
  if (product)
    product.setInteger(true);
  return sums;
}

/// MXNet adds the bias without rescaling it, and reports the range as if the input were signed.
Outputs convolution(Call &call) {
  auto operands = Quantized::inputs(call, call.flag("no_bias") ? 2 : 3);
  Tensor sums = integerProduct<mx::ConvolutionOp>(call, "Convolution", operands,
                                                  call.inputIf(operands.size() == 3, 2));
  return Quantized{sums, productRange({operands[1].data, operands[0].range}, operands[1])}
      .outputs();
}

Outputs fullyConnected(Call &call) {
  auto operands = Quantized::inputs(call, call.flag("no_bias") ? 2 : 3);
  Value bias;
  if (operands.size() == 3)
    bias = asFloat32(operands[2].data) *
           (operands[0].scale() * operands[1].scale() * operands[2].range.bound() / signedSteps);
  return Quantized{integerProduct<mx::FullyConnectedOp>(call, "FullyConnected", operands, bias),
                   productRange(operands[0], operands[1])}
      .outputs();
}

/// Its weights are stored as floats, and the recurrence stays in them.
Outputs recurrent(Call &call) {
  call.ignore({"quantized"});
  Tensor real = (asFloat32(Tensor::input(call)) - Tensor::input(call, 5)) / Tensor::input(call, 4);
  return importAs(call, "RNN", {real, call.input(1), call.input(2), call.input(3)});
}

std::vector<std::string> threeOutputs(const Node &) { return numberedOutputs(3); }
std::vector<std::string> asymmetricOutputs(const Node &) { return {"output", "scale", "shift"}; }
std::vector<std::string> recurrentOutputs(const Node &node) {
  return findOperator("RNN")->outputs(node);
}

} // namespace

std::vector<Operator> quantizedOperators() {
  using enum Slot;
  return {
      {"_contrib_quantize _npx_contrib_quantize", quantize, {Through}, threeOutputs},
      {"_contrib_quantize_v2 _npx_contrib_quantize_v2", quantizeV2, {Through}, threeOutputs},
      {"_contrib_quantize_asym", quantizeAsymmetric, {Through}, asymmetricOutputs},
      {"_contrib_dequantize", dequantize},
      {"_contrib_requantize _npx_requantize", requantize, {}, threeOutputs},
      {"_contrib_quantized_act _npx_quantized_act", activation, {}, rangedOutputs},
      {"_contrib_quantized_batch_norm",
       batchNorm<false>,
       {Data, Weight, Weight, Weight, Weight},
       rangedOutputs},
      {"_contrib_quantized_batch_norm_relu",
       batchNorm<true>,
       {Data, Weight, Weight, Weight, Weight},
       rangedOutputs},
      {"_contrib_quantized_concat", concat, {}, rangedOutputs},
      {"_contrib_quantized_conv _npx_quantized_conv", convolution, {Data, Weight}, rangedOutputs},
      {"_contrib_quantized_elemwise_add _npx_quantized_elemwise_add", add<true>, {}, rangedOutputs},
      {"_contrib_quantized_npi_add _npx_quantized_npi_add", add<false>, {}, rangedOutputs},
      {"_contrib_quantized_elemwise_mul _npx_quantized_elemwise_mul", multiply, {}, rangedOutputs},
      {"_contrib_quantized_embedding _npx_quantized_embedding",
       onIntegers("Embedding", 2),
       {Data, Weight, Weight, Weight},
       rangedOutputs},
      {"_contrib_quantized_flatten _npx_quantized_flatten",
       onIntegers("Flatten"),
       {},
       rangedOutputs},
      {"_contrib_quantized_fully_connected _npx_quantized_fully_connected",
       fullyConnected,
       {Data, Weight},
       rangedOutputs},
      {"_contrib_quantized_pooling _npx_quantized_pooling", pooling, {}, rangedOutputs},
      {"_contrib_quantized_reshape quantized_reshape", onIntegers("Reshape"), {}, rangedOutputs},
      {"_npx_quantized_reshape", onIntegers("_npx_reshape"), {}, rangedOutputs},
      {"_contrib_quantized_rnn _npx_contrib_quantized_rnn",
       recurrent,
       {Data, Weight},
       recurrentOutputs},
      {"_contrib_quantized_transpose quantized_transpose _npx_quantized_transpose",
       onIntegers("transpose"),
       {},
       rangedOutputs},
  };
}

} // namespace remx::mxnet
