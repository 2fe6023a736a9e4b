#include "frontends/mxnet/Quantized.h"

using namespace mlir;

namespace remx::mxnet {

Tensor single(Call &call, double value) {
  return Tensor::fill(call, value, call.builder.getF32Type(), {1});
}

Tensor byType(const Tensor &tensor, ArrayRef<double> values) {
  return tensor.apply<mx::ByTypeOp>(Builder(tensor.getContext()).getF64ArrayAttr(values));
}

Tensor asFloat32(const Tensor &tensor) { return tensor.as(Float32Type::get(tensor.getContext())); }

Type byteType(Call &call, bool isUnsigned) {
  return nn::elementTypeFor(isUnsigned ? format::DType::U8 : format::DType::I8,
                            call.builder.getContext());
}

Tensor saturate(const Tensor &real, Type element, ValueRange like) {
  return real.apply<mx::SaturateOp>(like, element);
}

Tensor scaleFor(const Tensor &steps, const Tensor &bound) {
  return (bound == 0).where(bound.filled(int32Steps), steps / bound);
}

Range Range::input(Call &call, size_t position) {
  auto end = [&](size_t at) { return asFloat32(Tensor::input(call, at)).reshape({1}); };
  return {end(position), end(position + 1)};
}

std::optional<Range> Range::calibrated(Call &call) {
  call.ignore({"min_calib_range", "max_calib_range"});
  if (!call.has("min_calib_range") || !call.has("max_calib_range"))
    return std::nullopt;
  return Range{single(call, call.single("min_calib_range")),
               single(call, call.single("max_calib_range"))};
}

Range Range::of(const Tensor &real) {
  return {real.reduce(mx::ReduceKind::Min).reshape({1}),
          real.reduce(mx::ReduceKind::Max).reshape({1})};
}

Tensor Range::bound() const {
  return min.map(mx::UnaryKind::Abs).combine(mx::BinaryKind::Maximum, max.map(mx::UnaryKind::Abs));
}

Quantized Quantized::input(Call &call, size_t position, size_t rangePosition) {
  return {Tensor::input(call, position), Range::input(call, rangePosition)};
}

SmallVector<Quantized, 3> Quantized::inputs(Call &call, size_t count) {
  return llvm::map_to_vector<3>(llvm::seq(count),
                                [&](size_t at) { return input(call, at, count + 2 * at); });
}

Quantized Quantized::from(Call &call, const Tensor &real, const Range &range, bool isUnsigned) {
  Tensor scale = scaleFor(single(call, isUnsigned ? unsignedSteps : signedSteps), range.bound());
  return {saturate(real * scale, byteType(call, isUnsigned)), range};
}

Tensor Quantized::scale() const {
  return scaleFor(byType(data, {signedSteps, unsignedSteps}), range.bound());
}

Tensor Quantized::real() const {
  return asFloat32(data) * (range.bound() / byType(data, {signedSteps, unsignedSteps}));
}

Range productRange(const Quantized &a, const Quantized &b) {
  auto step = [](const Quantized &x) {
    return x.range.bound() / byType(x.data, {wholeSignedSteps, wholeUnsignedSteps});
  };
  return Range::within(step(a) * step(b) * int32Steps);
}

bool givesFloats(const Node &node) {
  return parseFlag(node.find("enable_float_output").value_or("0")).value_or(false) ||
         node.find("enabled_float_output").value_or("None") != "None";
}

std::vector<std::string> rangedOutputs(const Node &node) {
  if (givesFloats(node))
    return {"output"};
  return {"output", "min_output", "max_output"};
}

} // namespace remx::mxnet
