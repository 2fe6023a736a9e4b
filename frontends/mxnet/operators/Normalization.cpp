// Imports normalisations and softmax.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value batchNorm(Call &call) {
  // Inference always uses the stored statistics. Reading the extra outputs is refused by itself.
  call.ignore({"momentum", "use_global_stats", "output_mean_var", "ndev", "key", "min_calib_range",
               "max_calib_range"});
  return call.make<mx::BatchNormOp>(call.input(), call.input(1), call.input(2), call.input(3),
                                    call.input(4), call.integer("axis", 1), call.real("eps", 1e-3F),
                                    call.flag("fix_gamma", true));
}

Value batchNormWithRelu(Call &call) {
  return call.make<mx::UnaryOp>(mx::UnaryKind::Relu, batchNorm(call));
}

Value layerNorm(Call &call) {
  call.ignore({"output_mean_var"});
  return call.make<mx::LayerNormOp>(call.input(), call.input(1), call.input(2),
                                    call.integer("axis", -1), call.single("eps", 1e-5));
}

Value instanceNorm(Call &call) {
  return call.make<mx::GroupNormOp>(call.input(), call.input(1), call.input(2), IntegerAttr(),
                                    call.single("eps", 1e-3));
}

Value groupNorm(Call &call) {
  call.ignore({"output_mean_var"});
  return call.make<mx::GroupNormOp>(call.input(), call.input(1), call.input(2),
                                    call.builder.getI64IntegerAttr(call.integer("num_groups", 1)),
                                    call.single("eps", 1e-5));
}

Value l2Normalize(Call &call) {
  using enum mx::L2Mode;
  auto mode = call.choice<mx::L2Mode>(
      "mode", {{"instance", Instance}, {"channel", Channel}, {"spatial", Spatial}}, "instance");
  return call.make<mx::L2NormalizeOp>(mode, call.input(), call.single("eps", 1e-10));
}

Value lrn(Call &call) {
  return call.make<mx::LrnOp>(call.input(), call.integer("nsize"), call.single("alpha", 1e-4),
                              call.single("beta", 0.75), call.single("knorm", 2));
}

/// `sign` is -1 for softmin.
ImportFn softmax(bool log, double sign) {
  return [=](Call &call) {
    return call.make<mx::SoftmaxOp>(
        call.castIfAsked(call.input()), call.inputIf(call.flag("use_length"), 1),
        call.integer("axis", -1), /*onward=*/false, log, sign * call.real("temperature", 1));
  };
}

Value plainSoftmax(Call &call, int64_t axis, bool onward = false) {
  return call.make<mx::SoftmaxOp>(call.input(), /*lengths=*/Value(), axis, onward);
}

Value softmaxOutput(Call &call) {
  call.ignore(
      {"grad_scale", "ignore_label", "use_ignore", "normalization", "out_grad", "smooth_alpha"});
  bool preservesShape = call.flag("preserve_shape");
  if (call.flag("multi_output"))
    return plainSoftmax(call, 1);
  return preservesShape ? plainSoftmax(call, -1) : plainSoftmax(call, 1, /*onward=*/true);
}

Value softmaxActivation(Call &call) {
  // The earliest files call it `type`.
  StringRef key = call.has("type") ? "type" : "mode";
  return plainSoftmax(call,
                      call.choice<int64_t>(key, {{"instance", -1}, {"channel", 1}}, "instance"));
}

} // namespace

std::vector<Operator> normalizationOperators() {
  using enum Slot;
  std::vector<Slot> withStatistics = {Through, Weight, Weight, Weight, Weight};
  return {
      {.names = "BatchNorm BatchNorm_v1 CuDNNBatchNorm _npx_batch_norm _contrib_SyncBatchNorm "
                "_npx_sync_batch_norm",
       .import = batchNorm,
       .slots = withStatistics,
       .states = {"moving_mean", "moving_var"}},
      {"_contrib_BatchNormWithReLU", batchNormWithRelu, withStatistics},
      {"LayerNorm _npx_layer_norm", layerNorm, {Through, Weight, Weight}},
      {"InstanceNorm _npx_instance_norm", instanceNorm, {Through, Weight, Weight}},
      {"GroupNorm _npx_group_norm", groupNorm, {Through, Weight, Weight}},
      {"L2Normalization", l2Normalize, {Through}},
      {"LRN", lrn, {Through}},
      {"softmax _npx_softmax", softmax(false, 1), {Through}},
      {"log_softmax _npx_log_softmax", softmax(true, 1), {Through}},
      {"softmin", softmax(false, -1), {Through}},
      {"SoftmaxOutput Softmax", softmaxOutput, {Through, Label}},
      {"SoftmaxActivation", softmaxActivation, {Through}},
  };
}

} // namespace remx::mxnet
