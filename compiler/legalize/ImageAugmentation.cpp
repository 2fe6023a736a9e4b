// Lowers the operators that recolour an image, frame it, or pick a part of it.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Seed.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// How much red, green and blue add to a pixel's grey.
constexpr double luma[] = {0.299, 0.587, 0.114};

/// The principal components of ImageNet's pixels, by channel, and their eigenvalues.
constexpr double components[3][3] = {
    {-0.5675, 0.7192, 0.4009}, {-0.5808, -0.0045, -0.8140}, {-0.5836, -0.6948, 0.4203}};
constexpr double eigenvalues[] = {55.46, 4.794, 1.148};

Scalar readChannel(Element &e, Value image, Indices pixel, const Expr &channel) {
  return e.read(image, {pixel[0], pixel[1], channel}).toFloat(32);
}

Value meanGrey(Builder &b, Value image) {
  Shape shape = shapeOf(image);
  Type wide = b.getF64Type();
  return compute(b, Shape(), b.getF32Type(), [&](Element &e, Indices) {
    Scalar sum = e.reduce(Combiner::Add, Indices(shape).drop_back(), [&](Indices pixel) {
      Scalar grey = readChannel(e, image, pixel, 0);
      if (shape[2] == 3)
        grey = grey * luma[0] + readChannel(e, image, pixel, 1) * luma[1] +
               readChannel(e, image, pixel, 2) * luma[2];
      return grey.to(wide);
    });
    return sum / e.number(shape[0] * shape[1], wide);
  });
}

/// A turn of the hue keeps a pixel's largest and smallest channel. Angles are in sixths of a turn.
Scalar turnHue(Element &e, Value image, Indices at, Scalar turns) {
  Scalar red = readChannel(e, image, at, 0);
  Scalar green = readChannel(e, image, at, 1);
  Scalar blue = readChannel(e, image, at, 2);
  Scalar most = max(max(red, green), blue);
  Scalar least = min(min(red, green), blue);
  Scalar spread = most - least;
  Scalar hue = select(most == red, green - blue,
                      select(most == green, blue - red + 2 * spread, red - green + 4 * spread)) /
               spread;
  Scalar away = hue + 6 * turns - e.number(2 * at[2], red.type());
  away = abs(away - 6 * roundEven(away * (1. / 6)));
  return select(spread > 0, least + spread * clamp(2 - away, 0, 1), least);
}

Scalar lightingShift(Element &e, Value amounts, const Expr &channel) {
  return e.choose(channel, 3, [&](size_t row) {
    auto term = [&](int64_t k) {
      return e.read(amounts, Expr(k)).toFloat(32) * (components[row][k] * eigenvalues[k]);
    };
    return term(0) + term(1) + term(2);
  });
}

/// Where `position`, which may lie beyond either end of an axis of `extent`, is read from.
Expr borderIndex(mx::BorderMode mode, const Expr &position, const Expr &extent) {
  using enum mx::BorderMode;
  if (mode == Wrap)
    return nn::mod(position, extent);
  if (mode == Constant || mode == Replicate)
    return nn::min(nn::max(position, 0), extent - 1);
  Expr period = mode == Reflect ? 2 * extent : nn::max(2 * extent - 2, 1);
  Expr phase = nn::mod(position, period);
  return nn::min(phase, period - phase - (mode == Reflect ? 1 : 0));
}

using Pair = std::array<Scalar, 2>;

/// The wanted height and width, cut down to those of the image. MXNet narrows a window that is too
/// tall, but does not lower one that is too wide.
Pair fitInside(Pair image, ArrayRef<int64_t> size) {
  auto height = double(size[0]);
  auto width = double(size[1]);
  Scalar narrowed = select(image[0] < height, width * image[0] / height, width);
  return {min(image[0], height), floor(min(narrowed, image[1]))};
}

} // namespace

Value lower(Builder &b, mx::ImageAdjustOp op) {
  using enum mx::Adjustment;
  Value image = op.getInput();
  if (shapeOf(image)[2] == 1 && op.getKind() != Brightness && op.getKind() != Contrast)
    return image;
  Value grey = op.getKind() == Contrast ? meanGrey(b, image) : Value();
  auto adjust = [&](Element &e, Indices at) {
    Scalar x = e.read(image, at).toFloat(32);
    Scalar amount = e.read(op.getAmount(), Expr(0)).toFloat(32);
    switch (op.getKind()) {
    case Brightness:
      return x * amount;
    case Contrast:
      return x * amount + (1 - amount) * e.read(grey, {});
    case Saturation:
      // MXNet's grey here is the share of blue alone.
      return x * amount + (1 - amount) * (readChannel(e, image, at, 2) * luma[2]);
    case Hue:
      return turnHue(e, image, at, amount);
    case Lighting:
      return x + lightingShift(e, op.getAmount(), at[2]);
    }
    llvm_unreachable("all kinds are covered");
  };
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = adjust(e, at);
    return getElementTypeOrSelf(image).isUnsignedInteger(8) ? clamp(x, 0, 255) : x;
  });
}

Value lower(Builder &b, mx::ImageBorderOp op) {
  Shape input = shapeOf(op.getInput());
  Type element = getElementTypeOrSelf(op.getType());
  SmallVector<double, 4> color = op.getColor();
  for (double &channel : color)
    if (!isa<FloatType>(element))
      channel = element.isUnsignedInteger(8) ? std::clamp(std::nearbyint(channel), 0.0, 255.0)
                                             : std::nearbyint(channel);
  color.insert(color.begin(), 0);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Expr row = at[0] - op.getWidth()[0];
    Expr column = at[1] - op.getWidth()[2];
    if (op.getMode() != mx::BorderMode::Constant)
      return e.read(op.getInput(), {borderIndex(op.getMode(), row, input[0]),
                                    borderIndex(op.getMode(), column, input[1]), at[2]});
    Scalar outside =
        e.choose(at[2] + 1, color.size(), [&](size_t k) { return e.constant(color[k], element); });
    return e.when(
        {row, input[0] - 1 - row, column, input[1] - 1 - column},
        [&] { return e.read(op.getInput(), {row, column, at[2]}); }, outside);
  });
}

Value lower(Builder &b, mx::RandomWindowOp op) {
  Seed seed(b);
  Shape shape = shapeOf(op.getInput());
  SmallVector<double, 4> ranges = op.getRanges();
  int64_t trials = std::max<int64_t>(op.getTrials().value_or(0), 0);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Pair image{e.number(shape.end()[-3], b.getF32Type()),
               e.number(shape.end()[-2], b.getF32Type())};
    auto between = [](Draws &draws, double low, double high) {
      return low + (high - low) * draws.uniform(32);
    };
    auto propose = [&](Scalar trial) -> Pair {
      Draws draws = seed.draws(e, trial);
      Scalar area = between(draws, ranges[0], ranges[1]) * image[0] * image[1];
      Scalar ratio = exp(between(draws, std::log(ranges[2]), std::log(ranges[3])));
      return {roundEven(sqrt(area / ratio)), roundEven(sqrt(area * ratio))};
    };

    Pair size = fitInside(image, op.getSize());
    Draws draws = seed.draws(e, e.index(-1));
    Pair share{0, 0};
    if (op.getTrials()) {
      Scalar first = e.reduce(Combiner::Min, 0, trials, [&](const Expr &trial) {
        Pair proposed = propose(e.index(trial));
        return select((proposed[0] <= image[0]) & (proposed[1] <= image[1]), e.index(trial),
                      double(trials));
      });
      Pair proposed = propose(first);
      for (size_t side : {0, 1}) {
        size[side] = select(first < double(trials), proposed[side], size[side]);
        share[side] = select(first < double(trials), draws.uniform(32), 0);
      }
    } else {
      share = {between(draws, ranges[0], ranges[1]), between(draws, ranges[2], ranges[3])};
    }
    return e.choose(
        at[0], 4, [&](size_t k) { return k < 2 ? share[k] * (image[k] - size[k]) : size[k - 2]; });
  });
}

} // namespace remx::legalize
