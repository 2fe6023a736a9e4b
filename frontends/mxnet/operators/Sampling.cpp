// Imports the operators that read images at displaced positions.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value affineGrid(Call &call, Value maps) {
  return call.make<mx::GridOp>(maps, call.builder.getDenseI64ArrayAttr(call.tuple("target_shape")));
}

Value gridGenerator(Call &call) {
  if (call.choice<bool>("transform_type", {{"affine", true}, {"warp", false}}))
    return affineGrid(call, call.input());
  call.ignore({"target_shape"});
  return call.make<mx::GridOp>(call.input(), DenseI64ArrayAttr());
}

Value bilinearSampler(Call &call) {
  return call.make<mx::GridSampleOp>(call.input(), call.input(1));
}

Value spatialTransformer(Call &call) {
  call.choice<bool>("transform_type", {{"affine", true}});
  call.choice<bool>("sampler_type", {{"bilinear", true}});
  return call.make<mx::GridSampleOp>(call.input(), affineGrid(call, call.input(1)));
}

ImportFn deformableConvolution(bool modulated) {
  return [=](Call &call) {
    // The batches in which MXNet works.
    call.ignore({"im2col_step"});
    call.choice<bool>("layout", {{"NCHW", true}}, "NCHW");
    Ints kernel = call.tuple("kernel");
    Value windows =
        call.make<mx::DeformOp>(call.input(), call.input(1), call.inputIf(modulated, 2), kernel,
                                call.tupleOr("stride", 2, 1), call.tupleOr("dilate", 2, 1),
                                call.tupleOr("pad", 2, 0), call.integer("num_deformable_group", 1));
    size_t weight = modulated ? 3 : 2;
    return call.make<mx::ConvolutionOp>(
        windows, call.input(weight), call.inputIf(!call.flag("no_bias"), weight + 1),
        call.integer("num_filter"), kernel, /*stride=*/kernel, /*dilate=*/Ints(kernel.size(), 1),
        /*pad=*/Ints(kernel.size(), 0), call.integer("num_group", 1));
  };
}

Value correlation(Call &call) {
  int64_t pad = call.integer("pad_size", 0);
  call.demand("pad_size", pad >= 0);
  auto padded = [&](Value image) {
    return call.make<mx::PadOp>(mx::PadMode::Constant, image, Ints{0, 0, 0, 0, pad, pad, pad, pad},
                                0.0);
  };
  Value lhs = padded(call.input());
  return call.make<mx::CorrelationOp>(lhs, padded(call.input(1)), call.integer("kernel_size", 1),
                                      call.integer("stride1", 1),
                                      call.integer("max_displacement", 1),
                                      call.integer("stride2", 1), !call.flag("is_multiply", true));
}

} // namespace

std::vector<Operator> samplingOperators() {
  using enum Slot;
  return {
      {"GridGenerator", gridGenerator},
      {"BilinearSampler", bilinearSampler},
      {"SpatialTransformer", spatialTransformer},
      {"_contrib_DeformableConvolution _npx_deformable_convolution",
       deformableConvolution(/*modulated=*/false),
       {Data, Data, Weight, Weight}},
      {"_contrib_ModulatedDeformableConvolution _npx_modulated_deformable_convolution",
       deformableConvolution(/*modulated=*/true),
       {Data, Data, Data, Weight, Weight}},
      {"Correlation", correlation},
  };
}

} // namespace remx::mxnet
