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

Value resize(Call &call, const Ints &size, Value window = {}) {
  using enum mx::Resampling;
  auto interpolation = call.choice<mx::Resampling>(
      "interp", {{"0", Nearest}, {"1", Linear}, {"2", Cubic}, {"3", Area}, {"4", Lanczos}}, "1");
  return call.make<mx::ImageResizeOp>(interpolation, call.input(), window, size);
}

Value imageResize(Call &call) {
  Ints size = call.tuple("size");
  std::ranges::reverse(size);
  if (!call.flag("keep_ratio") && size.size() == 1)
    size.assign(2, size.front());
  return resize(call, size);
}

Value resizeToSides(Call &call) { return resize(call, {call.integer("h"), call.integer("w")}); }

ImportFn randomCrop(bool varies) {
  return [=](Call &call) {
    SmallVector<double, 4> ranges;
    auto read = [&](const char *key, double low, double high) {
      SmallVector<double, 4> range =
          call.has(key) ? call.reals(key, 0) : SmallVector<double, 4>{low, high};
      call.demand(key, range.size() == 2);
      ranges.append(range);
    };
    read(varies ? "area" : "yrange", varies ? 0.08 : 0, 1);
    read(varies ? "ratio" : "xrange", varies ? 3. / 4 : 0, varies ? 4. / 3 : 1);
    Ints size{call.integer("height"), call.integer("width")};
    IntegerAttr trials =
        varies ? call.builder.getI64IntegerAttr(call.integer("max_trial", 10)) : nullptr;
    return resize(call, size, call.make<mx::RandomWindowOp>(call.input(), size, ranges, trials));
  };
}

Value border(Call &call) {
  using enum mx::BorderMode;
  auto mode = call.choice<mx::BorderMode>(
      "type", {{"0", Constant}, {"1", Replicate}, {"2", Reflect}, {"3", Wrap}, {"4", Mirror}}, "0");
  SmallVector<double, 4> color(3, call.real("value", 0));
  if (call.has("values") && !call.reals("values", 0).empty())
    color = call.reals("values", 0);
  Ints width{call.integer("top"), call.integer("bot"), call.integer("left"), call.integer("right")};
  return call.make<mx::ImageBorderOp>(mode, call.input(), width, color);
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

/// A vector of `count` draws.
Value draw(Call &call, mx::Distribution distribution, ArrayRef<double> parameters,
           int64_t count = 1) {
  auto numbers = llvm::map_to_vector(parameters, [&](double x) { return call.number(x); });
  return call.make<mx::RandomOp>(distribution, numbers, mx::DrawnAxes::All,
                                 call.builder.getDenseI64ArrayAttr(count),
                                 call.builder.getF32Type());
}

ImportFn randomFlip(int64_t axis) {
  return [=](Call &call) {
    Value flips = draw(call, mx::Distribution::Bernoulli, call.single("p", 0.5));
    return call.make<mx::WhereOp>(flips, call.make<mx::ReverseOp>(call.input(), Ints{axis}),
                                  call.input(), /*numpy=*/true);
  };
}

using mx::Adjustment;

Value adjustBetween(Call &call, Adjustment kind, Value image, double least, double most) {
  return call.make<mx::ImageAdjustOp>(kind, image,
                                      draw(call, mx::Distribution::Uniform, {least, most}));
}

ImportFn randomAdjustment(Adjustment kind) {
  return [=](Call &call) {
    return adjustBetween(call, kind, call.input(), call.single("min_factor"),
                         call.single("max_factor"));
  };
}

/// The adjustments come in a random order, so each round computes them all and keeps one.
Value colorJitter(Call &call) {
  using enum Adjustment;
  SmallVector<std::pair<Adjustment, double>> steps;
  SmallVector<double> numbers;
  for (Adjustment kind : {Brightness, Contrast, Saturation, Hue})
    if (double reach = call.single(stringifyEnum(kind)); reach > 0) {
      numbers.push_back(double(steps.size()));
      steps.emplace_back(kind, reach);
    }
  Value image = call.input();
  Value order = steps.empty() ? Value() : call.make<mx::ShuffleOp>(call.numbers(numbers));
  for (int64_t round = 0; round < std::ssize(steps); ++round) {
    Value chosen = call.slice(order, 0, round, round + 1);
    Value before = image;
    for (auto [number, step] : llvm::zip(numbers, steps)) {
      auto [kind, reach] = step;
      double neutral = kind == Hue ? 0 : 1;
      Value adjusted = adjustBetween(call, kind, before, neutral - reach, neutral + reach);
      Value isChosen = call.make<mx::ScalarOp>(mx::BinaryKind::Equal, chosen, number);
      image = call.make<mx::WhereOp>(isChosen, adjusted, image, /*numpy=*/true);
    }
  }
  return image;
}

Value adjustLighting(Call &call) {
  call.demand("alpha", call.reals("alpha", 0).size() == 3);
  return call.make<mx::ImageAdjustOp>(Adjustment::Lighting, call.input(),
                                      call.numbers(call.reals("alpha", 0)));
}

Value randomLighting(Call &call) {
  Value amounts = draw(call, mx::Distribution::Normal, {0, call.single("alpha_std", 0.05)}, 3);
  return call.make<mx::ImageAdjustOp>(Adjustment::Lighting, call.input(), amounts);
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
      {"_cvimresize _npi_cvimresize", resizeToSides},
      {"_cvcopyMakeBorder", border},
      {"_image_adjust_lighting _npx__image_adjust_lighting", adjustLighting},
      {"_image_random_brightness _npx__image_random_brightness",
       randomAdjustment(Adjustment::Brightness)},
      {"_image_random_contrast _npx__image_random_contrast",
       randomAdjustment(Adjustment::Contrast)},
      {"_image_random_saturation _npx__image_random_saturation",
       randomAdjustment(Adjustment::Saturation)},
      {"_image_random_hue _npx__image_random_hue", randomAdjustment(Adjustment::Hue)},
      {"_image_random_color_jitter _npx__image_random_color_jitter", colorJitter},
      {"_image_random_lighting _npx__image_random_lighting", randomLighting},
      {"_image_random_flip_left_right _npx__image_random_flip_left_right", randomFlip(widthAxis)},
      {"_image_random_flip_top_bottom _npx__image_random_flip_top_bottom", randomFlip(heightAxis)},
      {"_image_random_crop _npx__image_random_crop",
       randomCrop(false),
       {},
       [](const Node &) { return numberedOutputs(1); }},
      {"_image_random_resized_crop _npx__image_random_resized_crop", randomCrop(true)},
  };
}

} // namespace remx::mxnet
