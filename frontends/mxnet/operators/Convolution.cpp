// Imports convolutions.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

/// The attributes that the two directions share.
struct Window {
  explicit Window(Call &call)
      : filters(call.integer("num_filter")), kernel(call.tuple("kernel")),
        stride(call.tupleOr("stride", kernel.size(), 1)),
        dilate(call.tupleOr("dilate", kernel.size(), 1)),
        pad(call.tupleOr("pad", kernel.size(), 0)), groups(call.integer("num_group", 1)) {}

  int64_t filters;
  Ints kernel, stride, dilate, pad;
  int64_t groups;
};

Value convolution(Call &call) {
  Window window(call);
  return call.inLayout([&](auto channelsFirst) {
    return call.make<mx::ConvolutionOp>(channelsFirst(call.input()), channelsFirst(call.input(1)),
                                        call.inputIf(!call.flag("no_bias"), 2), window.filters,
                                        window.kernel, window.stride, window.dilate, window.pad,
                                        window.groups);
  });
}

Value deconvolution(Call &call) {
  Window window(call);
  Ints target = call.tuple("target_shape", Ints());
  bool hasTarget = llvm::any_of(target, [](int64_t extent) { return extent != 0; });
  Ints adj = call.tupleOr("adj", window.kernel.size(), 0);
  return call.inLayout([&](auto channelsFirst) {
    return call.make<mx::DeconvolutionOp>(
        channelsFirst(call.input()), channelsFirst(call.input(1)),
        call.inputIf(!call.flag("no_bias", true), 2), window.filters, window.kernel, window.stride,
        window.dilate, window.pad, window.groups, adj,
        hasTarget ? call.builder.getDenseI64ArrayAttr(target) : nullptr);
  });
}

} // namespace

std::vector<Operator> convolutionOperators() {
  using enum Slot;
  return {
      {"Convolution Convolution_v1 _npx_convolution", convolution, {Data, Weight, Weight}},
      {"Deconvolution _npx_deconvolution", deconvolution, {Data, Weight, Weight}},
  };
}

} // namespace remx::mxnet
