// Imports resizing and image preprocessing.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

/// Despite its name, this mode is a deconvolution with a stored weight.
Value upsampleBilinear(Call &call, int64_t scale) {
  int64_t channels = call.integer("num_filter");
  auto pair = [](int64_t value) { return Ints(2, value); };
  return call.make<mx::DeconvolutionOp>(call.input(), call.input(1), /*bias=*/Value(), channels,
                                        /*kernel=*/pair(2 * scale - scale % 2),
                                        /*stride=*/pair(scale),
                                        /*dilate=*/pair(1), /*pad=*/pair(scale / 2),
                                        /*groups=*/channels, /*adj=*/pair(0), DenseI64ArrayAttr());
}

Value upsample(Call &call) {
  int64_t scale = call.integer("scale");
  bool sums = call.choice<bool>("multi_input_mode", {{"concat", false}, {"sum", true}}, "concat");
  if (call.choice<bool>("sample_type", {{"nearest", false}, {"bilinear", true}}))
    return upsampleBilinear(call, scale);
  call.ignore({"num_filter"});
  SmallVector<Value> parts;
  for (Value input : call.inputs())
    parts.push_back(call.make<mx::UpsampleOp>(input, call.inputIf(!parts.empty(), 0), scale));
  return sums || parts.size() == 1 ? call.sum(parts) : call.make<mx::ConcatOp>(parts, 1);
}

Value bilinearResize(Call &call) {
  using enum mx::ResizeMode;
  auto mode = call.choice<mx::ResizeMode>("mode",
                                          {{"size", Size},
                                           {"odd_scale", OddScale},
                                           {"like", Like},
                                           {"to_even_down", ToEvenDown},
                                           {"to_even_up", ToEvenUp},
                                           {"to_odd_down", ToOddDown},
                                           {"to_odd_up", ToOddUp}},
                                          "size");
  if (mode == Size && call.has("scale_height"))
    mode = Scale;
  // The mode decides which of these count.
  call.ignore({"height", "width", "scale_height", "scale_width"});
  SmallVector<double, 4> parameters;
  if (mode == Size)
    parameters = {double(call.integer("height", 1)), double(call.integer("width", 1))};
  else if (mode == Scale || mode == OddScale)
    parameters = {call.single("scale_height"), call.single("scale_width")};
  return call.make<mx::BilinearResizeOp>(mode, call.input(), call.inputIf(mode == Like, 1),
                                         parameters, call.flag("align_corners", true));
}

Value imageResize(Call &call) {
  Ints size = call.tuple("size");
  std::ranges::reverse(size);
  if (!call.flag("keep_ratio") && size.size() == 1)
    size.assign(2, size.front());
  int64_t interpolation = call.integer("interp", 1);
  call.demand("interp", interpolation == 0 || interpolation == 1);
  return call.make<mx::ImageResizeOp>(call.input(), size, /*nearest=*/interpolation == 0);
}

Value toTensor(Call &call) { return call.make<mx::ImageToTensorOp>(call.input()); }

Value normalize(Call &call) {
  return call.make<mx::ImageNormalizeOp>(call.input(), call.reals("mean", 0), call.reals("std", 1));
}

constexpr int64_t heightAxis = -3;
constexpr int64_t widthAxis = -2;

Value crop(Call &call) {
  int64_t x = call.integer("x");
  int64_t y = call.integer("y");
  call.demand("x", x >= 0);
  call.demand("y", y >= 0);
  Value rows = call.slice(call.input(), heightAxis, y, y + call.integer("height"));
  return call.slice(rows, widthAxis, x, x + call.integer("width"));
}

ImportFn flip(int64_t axis) {
  return [=](Call &call) { return call.make<mx::ReverseOp>(call.input(), Ints{axis}); };
}

} // namespace

std::vector<Operator> imageOperators() {
  return {
      {"UpSampling", upsample},
      {"_contrib_BilinearResize2D", bilinearResize},
      {"_image_resize _npx__image_resize", imageResize},
      {"_image_to_tensor _npx__image_to_tensor", toTensor},
      {"_image_normalize _npx__image_normalize", normalize, {Slot::Through}},
      {"_image_crop _npx__image_crop", crop},
      {"_image_flip_left_right _npx__image_flip_left_right", flip(widthAxis)},
      {"_image_flip_top_bottom _npx__image_flip_top_bottom", flip(heightAxis)},
  };
}

} // namespace remx::mxnet
