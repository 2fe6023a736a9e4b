// Imports the operators that MKLDNN or oneDNN has fused. A quantised one is imported as the float
// operators of its subgraph, between dequantised inputs and a requantised result. Its convolution
// or dense layer is then replaced by one in integers.
#include "frontends/mxnet/Quantized.h"
#include "frontends/mxnet/Subgraphs.h"
#include "frontends/mxnet/operators/Control.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::UnaryKind;

/// The last axis of `tensor`, of shape (N, T, `parts` * heads * d), holds projections one after
/// another. Returns one of them as (N, heads, T, d).
Value projection(Call &call, Value tensor, int64_t part, int64_t parts) {
  int64_t heads = call.integer("heads");
  if (heads <= 0)
    call.demand("heads", !call.has("heads"));
  Value split = call.reshape(tensor, {mx::Copy, mx::Copy, parts, heads, mx::Infer});
  Value chosen =
      call.reshape(call.slice(split, 2, part, part + 1), {mx::Copy, mx::Copy, mx::Merge, mx::Copy});
  return call.transpose(chosen, {0, 2, 1, 3});
}

// MXNet 1.x gives the next two a subgraph. In 2.0 they have none, and are batch-major.

Outputs selfScores(Call &call) {
  if (!call.node.subgraphs.empty())
    return inlined(call);
  call.demand("heads", call.graph.version >= 20000);
  // One name has meant both forms: two inputs, or one that holds queries, keys and values.
  bool isPacked = call.inputs().size() < 2;
  Value queries = projection(call, call.input(), 0, isPacked ? 3 : 1);
  Value keys =
      isPacked ? projection(call, call.input(), 1, 3) : projection(call, call.input(1), 0, 1);
  return call.make<mx::BatchDotOp>(queries, keys, /*transposeA=*/false, /*transposeB=*/true);
}

Outputs selfValues(Call &call) {
  if (!call.node.subgraphs.empty())
    return inlined(call);
  call.demand("heads", call.graph.version >= 20000);
  Value mixed = call.make<mx::BatchDotOp>(call.input(), projection(call, call.input(1), 2, 3));
  return call.reshape(call.transpose(mixed, {0, 2, 1, 3}), {mx::Copy, mx::Copy, mx::Merge});
}

/// Quantisation drops the subgraph.
Outputs batchDot(Call &call) {
  return call.node.subgraphs.empty() ? findOperator("batch_dot")->import(call) : inlined(call);
}

Value scaledPower(Call &call) {
  Value power =
      call.make<mx::ScalarOp>(mx::BinaryKind::Power, call.input(), call.single("exponent", 1),
                              /*reversed=*/false, !call.flag("exp_is_int", true));
  return call.make<mx::ScalarOp>(mx::BinaryKind::Mul, power, call.single("multiplier", 1),
                                 /*reversed=*/false, !call.flag("mul_is_int", true));
}

/// Whether MXNet gives `result`, the last value of a subgraph, as uint8.
bool isUnsigned(Value result, bool isConvolution) {
  auto last = result.getDefiningOp<mx::UnaryOp>();
  if (!last)
    return false;
  using enum UnaryKind;
  // MXNet takes a dense layer's leaky ReLU for a plain one.
  if (last.getKind() == Leaky)
    return last.getParameters()[0] == 0 || !isConvolution;
  return llvm::is_contained({Relu, Sigmoid, Softrelu, Clip, Square, Sqrt, Exp, Abs},
                            last.getKind());
}

/// A product in integers that takes the place of a subgraph's float one, and of any norm after it.
class IntegerProduct {
public:
  /// The node's first `tensors` inputs are the subgraph's, and their ranges follow.
  IntegerProduct(Call &call, Operation *product, mx::BatchNormOp norm, const Quantized &data,
                 size_t tensors)
      : call(call), product(product), norm(norm), data(data), weights(Tensor::input(call, 1)),
        weightRange(data.range), scale(data.scale()) {
    if (auto convolution = dyn_cast<mx::ConvolutionOp>(product))
      spatialAxes = std::ssize(convolution.getKernel());
    if (product->getNumOperands() == 3)
      bias = Tensor::input(call, 2);
    if (norm)
      foldNorm();
    if (spatialAxes || call.flag("channel_wise_quantize"))
      quantizeWeights(/*byFilter=*/givesFloats(call.node) || Range::calibrated(call));
    else
      takeQuantizedWeights(tensors + 2);
  }

  Tensor build(Type real) const {
    Operation *sums = call.builder.clone(*product);
    sums->setLoc(call.builder.getLoc());
    sums->setOperands({data.data, weights});
    sums->setAttr("integer", call.builder.getUnitAttr());
    Tensor step = scale.as(real).combine(mx::BinaryKind::Div, 1, /*reversed=*/true);
    Tensor result = Tensor(call, sums->getResult(0)).as(real) * alongFirstAxis(step, spatialAxes);
    if (!bias)
      return result;
    return result +
           alongFirstAxis((*bias * scale).map(UnaryKind::Rint).as(real) * step, spatialAxes);
  }

  /// These two are for a result that stays in int32.
  const Tensor &sumScale() const { return scale; }
  Range sumRange() const { return productRange(data, {weights, weightRange}); }

private:
  static Tensor alongFirstAxis(const Tensor &vector, int64_t otherAxes) {
    Ints shape(otherAxes + 1, 1);
    shape[0] = mx::Infer;
    return vector.reshape(shape);
  }

  int64_t filterRank() const { return spatialAxes + 1; }

  void foldNorm() {
    auto part = [&](Value value) { return Tensor(call, value); };
    Tensor gamma = norm.getFixGamma() ? single(call, 1) : part(norm.getGamma());
    Tensor factor =
        asFloat32(gamma.asFloat64() /
                  (part(norm.getVariance()).asFloat64() + norm.getEps()).map(UnaryKind::Sqrt));
    weights = weights * alongFirstAxis(factor, filterRank());
    bias = part(norm.getBeta()) + factor * (bias.value_or(single(call, 0)) - part(norm.getMean()));
  }

  void quantizeWeights(bool byFilter) {
    Tensor sizes = asFloat32(weights).map(UnaryKind::Abs);
    Tensor bound = sizes
                       .reduce(mx::ReduceKind::Max,
                               llvm::to_vector<4>(llvm::seq<int64_t>(byFilter, filterRank() + 1)))
                       .flatten();
    Tensor weightScale = scaleFor(single(call, signedSteps), bound);
    // The bias may take up only half of the range of int32.
    if (byFilter && bias)
      weightScale =
          weightScale.combine(mx::BinaryKind::Minimum,
                              single(call, int32Steps / 2) / bias->map(UnaryKind::Abs) / scale);
    weights = saturate(asFloat32(weights) * alongFirstAxis(weightScale, filterRank()),
                       byteType(call, false));
    weightRange = Range::within(bound);
    scale = scale * weightScale;
  }

  void takeQuantizedWeights(size_t rangePosition) {
    // Without a parameter file, nothing else says what type they have.
    Type int8 = byteType(call, false);
    weights = weights.as(int8);
    weightRange = Range::input(call, rangePosition);
    scale = scale * Quantized{weights, weightRange}.scale();
    if (bias)
      bias = Quantized{bias->as(int8), Range::input(call, rangePosition + 2)}.real();
  }

  Call &call;
  Operation *product;
  mx::BatchNormOp norm;
  int64_t spatialAxes = 0;
  Quantized data;
  Tensor weights;
  std::optional<Tensor> bias;
  Range weightRange;
  /// The steps of a sum in one unit, for each filter or for all.
  Tensor scale;
};

/// What a quantised node gives for `real`. If that is int32, it has `sumScale` and `sumRange`.
Outputs requantize(Call &call, const Tensor &real, bool toUnsigned, const Tensor &sumScale,
                   const Range &sumRange) {
  if (givesFloats(call.node))
    return real;
  if (std::optional<Range> range = Range::calibrated(call))
    return Quantized::from(call, real, *range, toUnsigned).outputs();
  return Quantized{saturate(real * sumScale, call.builder.getI32Type()), sumRange}.outputs();
}

template <typename Op>
Outputs quantizedProduct(Call &call, const ImportFn &unfused) {
  constexpr bool isConvolution = std::is_same_v<Op, mx::ConvolutionOp>;
  if (bindSubgraphs(call.node).empty())
    return unfused(call);
  auto tensors = size_t(countVariables(call.node.subgraphs[0]));
  // A float32 would not hold every sum.
  bool givesSums = !givesFloats(call.node) && !Range::calibrated(call);
  Type real = givesSums ? Type(call.builder.getF64Type()) : call.builder.getF32Type();

  Quantized data = Quantized::input(call, 0, tensors);
  Tensor floats = data.real();
  SmallVector<Value> arguments{floats.as(real)};
  for (size_t position = 1; position < tensors; ++position)
    arguments.push_back(call.input(position));
  std::optional<Quantized> addend;
  if (call.flag("with_sum") && !call.flag("dedup_sum") &&
      (isConvolution || !givesFloats(call.node))) {
    addend =
        Quantized::input(call, tensors - 1, std::max(call.node.inputs.size(), tensors + 4) - 2);
    arguments.back() = addend->real().as(real);
  }
  if (call.flag("dedup_sum"))
    addend = data;
  Outputs results = call.importWith(arguments, unfused);
  auto users = arguments.front().getUsers();
  auto product = llvm::find_if(users, llvm::IsaPred<Op>);
  if (results.size() != 1 || product == users.end()) {
    call.refuse("its subgraph does not start with the layer that it is named for");
    return ValueRange();
  }

  // The float product stays, unread, since it is what tells the weights' shapes.
  Operation *original = *product;
  original->setOperand(0, floats);
  bool toUnsigned = isUnsigned(results.front(), isConvolution);
  OpBuilder::InsertPoint end = call.builder.saveInsertionPoint();
  auto norm = dyn_cast_if_present<mx::BatchNormOp>(original->getNextNode());
  Value replaced = (norm ? norm : original)->getResult(0);
  call.builder.setInsertionPointAfterValue(replaced);
  IntegerProduct integers(call, original, norm, data, tensors);
  Tensor sums = integers.build(real);
  replaced.replaceAllUsesWith(sums);
  call.builder.restoreInsertionPoint(end);

  Tensor result = results.front() == replaced ? sums : Tensor(call, results.front());
  // MXNet sums over the addend, so a signed one stops an unsigned result half way up its range.
  if (std::optional<Range> range = Range::calibrated(call);
      isConvolution && addend && toUnsigned && range && !givesFloats(call.node))
    result = result.combine(mx::BinaryKind::Minimum,
                            range->bound() * byType(addend->data, {INT8_MAX / unsignedSteps, 1}));
  return requantize(call, result, toUnsigned, integers.sumScale(), integers.sumRange());
}

/// A product of two activations, or of one with itself. Floats hold its sums well enough.
Outputs quantizedInFloats(Call &call, const ImportFn &unfused) {
  auto factors = Quantized::inputs(call, std::max<size_t>(call.node.inputs.size() / 3, 1));
  Outputs results = call.importWith(
      llvm::map_to_vector(factors, [](const Quantized &x) -> Value { return x.real(); }), unfused);
  if (results.empty())
    return results;
  return requantize(call, {call, results.front()}, /*toUnsigned=*/false,
                    factors.front().scale() * factors.back().scale(),
                    productRange(factors.front(), factors.back()));
}

/// The node's other attributes repeat what `unfused` finds in the subgraph.
ImportFn fused(ImportFn unfused, Outputs (*quantized)(Call &, const ImportFn &) = nullptr) {
  return [unfused = std::move(unfused), quantized](Call &call) -> Outputs {
    call.ignoreAll();
    call.demand("quantized", quantized || !call.flag("quantized"));
    Outputs outputs =
        quantized && call.flag("quantized") ? quantized(call, unfused) : unfused(call);
    if (call.has("enabled_float_output") && !outputs.empty()) {
      Builder &types = call.builder;
      outputs[0] =
          call.make<mx::CastOp>(outputs[0], call.choice<Type>("enabled_float_output",
                                                              {{"float32", types.getF32Type()},
                                                               {"float16", types.getF16Type()},
                                                               {"bfloat16", types.getBF16Type()}}));
    }
    return outputs;
  };
}

std::vector<std::string> fusedOutputs(const Node &node) {
  if (!parseFlag(node.find("quantized").value_or("0")).value_or(false))
    return {"output"};
  if (StringRef(node.op).ends_with("_conv") && !givesFloats(node))
    return {"output", "output_min", "output_max"};
  return rangedOutputs(node);
}

} // namespace

std::vector<Operator> fusedOperators() {
  return {
      {"_sg_mkldnn_conv _sg_onednn_conv",
       fused(inlined, quantizedProduct<mx::ConvolutionOp>),
       {},
       fusedOutputs},
      {"_sg_mkldnn_fully_connected _sg_onednn_fully_connected",
       fused(inlined, quantizedProduct<mx::FullyConnectedOp>),
       {},
       fusedOutputs},
      {"_sg_onednn_batch_dot", fused(batchDot, quantizedInFloats), {}, fusedOutputs},
      {"_sg_onednn_batch_norm", fused(inlined)},
      {"_sg_mkldnn_selfatt_qk _sg_onednn_selfatt_qk _sg_onednn_selfatt_qk_split",
       fused(selfScores, quantizedInFloats),
       {},
       fusedOutputs},
      {"_sg_mkldnn_selfatt_valatt _sg_onednn_selfatt_valatt",
       fused(selfValues, quantizedInFloats),
       {},
       fusedOutputs},
      {"_sg_pow_mul_scalar", scaledPower},
  };
}

} // namespace remx::mxnet
