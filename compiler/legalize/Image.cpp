// Lowers resizing and image preprocessing.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// A position between two pixels of an axis.
struct Sample {
  Scalar low, high;
  /// The share of `high`.
  Scalar weight;
};

/// `position` is an f32. Beyond the edge, both pixels are the outermost one.
Sample sampleAt(Element &e, Scalar position, const Expr &extent) {
  Scalar whole = floor(position);
  Scalar last = e.index(extent - 1);
  Scalar low = whole.to(last.type());
  return {clamp(low, 0, last), clamp(min(low, last) + 1, 0, last), position - whole};
}

/// Reads the pixel of `image` whose row is on `rowAxis`, and whose column is on the next.
Scalar readPixel(Element &e, Value image, Indices at, size_t rowAxis, Scalar row, Scalar column) {
  Shape indices =
      replaceAt(replaceAt(at, rowAxis, Expr::operand(0)), rowAxis + 1, Expr::operand(1));
  return e.read(image, indices, {row, column});
}

Scalar interpolate(Element &e, Value image, Indices at, size_t rowAxis, const Sample &y,
                   const Sample &x) {
  auto mix = [](Scalar low, Scalar high, Scalar weight) {
    weight = weight.to(low.type());
    return (1 - weight) * low + weight * high;
  };
  auto line = [&](Scalar row) {
    Scalar left = readPixel(e, image, at, rowAxis, row, x.low);
    return mix(left, readPixel(e, image, at, rowAxis, row, x.high), x.weight);
  };
  Scalar top = line(y.low);
  return mix(top, line(y.high), y.weight);
}

/// OpenCV's arithmetic for bytes: weights of 11 bits, and its very order of shifts.
Scalar interpolateBytes(Element &e, Value image, Indices at, size_t rowAxis, const Sample &y,
                        const Sample &x) {
  Type integer = workingType(image.getType());
  auto fixed = [&](Scalar weight) {
    return (weight * 2048).apply<math::RoundEvenOp>().to(integer);
  };
  auto line = [&](Scalar row, Scalar weight) {
    Scalar left = readPixel(e, image, at, rowAxis, row, x.low) * fixed(1 - x.weight);
    Scalar right = readPixel(e, image, at, rowAxis, row, x.high) * fixed(x.weight);
    return (((left + right) >> 4) * fixed(weight)) >> 16;
  };
  Scalar top = line(y.low, 1 - y.weight);
  return (top + line(y.high, y.weight) + 2) >> 2;
}

/// One value, or one for each channel.
Value channelValues(Builder &b, ArrayRef<double> values) {
  return compute(b, Expr(std::ssize(values)), b.getF32Type(), [&](Element &e, Indices at) {
    return e.choose(at[0], values.size(),
                    [&](size_t k) { return e.constant(values[k], b.getF32Type()); });
  });
}

} // namespace

Value lower(Builder &b, mx::UpsampleOp op) {
  Shape result = shapeOf(op.getType());
  Expr factor = op.getLike() ? nn::floorDiv(result[2], shapeOf(op.getInput())[2]) : op.getScale();
  return nn::gather(b, op.getInput(), result, [&](Indices at) {
    return Shape{at[0], at[1], nn::floorDiv(at[2], factor), nn::floorDiv(at[3], factor)};
  });
}

Value lower(Builder &b, mx::BilinearResizeOp op) {
  Shape from = shapeOf(op.getInput());
  Shape to = shapeOf(op.getType());
  Type f32 = b.getF32Type();
  Type f64 = b.getF64Type();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    // The precision of each step is MXNet's: on a large image, an ulp of position is visible.
    auto sample = [&](size_t axis) {
      int64_t corner = op.getAlignCorners() ? 1 : 0;
      Scalar ratio = e.number(from[axis] - corner, f32) / e.number(to[axis] - corner, f32);
      Scalar scale = select(e.index(to[axis]) > 1, ratio, 0);
      Scalar position =
          op.getAlignCorners()
              ? scale * e.number(at[axis], f32)
              : max((scale.to(f64) * (e.number(at[axis], f64) + 0.5) - 0.5).to(f32), 0);
      return sampleAt(e, position, from[axis]);
    };
    Sample y = sample(2);
    return interpolate(e, op.getInput(), at, 2, y, sample(3));
  });
}

Value lower(Builder &b, mx::ImageResizeOp op) {
  Shape from = shapeOf(op.getInput());
  Shape to = shapeOf(op.getType());
  size_t rowAxis = from.size() - 3;
  Type f64 = b.getF64Type();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto sample = [&](size_t axis) {
      Scalar scale = 1 / (e.number(to[axis], f64) / e.number(from[axis], f64));
      Scalar index = e.number(at[axis], f64);
      Scalar position = op.getNearest() ? floor(index * scale) : (index + 0.5) * scale - 0.5;
      return sampleAt(e, position.to(b.getF32Type()), from[axis]);
    };
    Sample y = sample(rowAxis);
    Sample x = sample(rowAxis + 1);
    if (op.getNearest())
      return readPixel(e, op.getInput(), at, rowAxis, y.low, x.low);
    bool isFloat = isa<FloatType>(getElementTypeOrSelf(op.getType()));
    return (isFloat ? interpolate : interpolateBytes)(e, op.getInput(), at, rowAxis, y, x);
  });
}

Value lower(Builder &b, mx::ImageToTensorOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape source(at);
    std::rotate(source.end() - 3, source.end() - 2, source.end());
    return e.read(op.getInput(), source).to(b.getF32Type()) / 255;
  });
}

Value lower(Builder &b, mx::ImageNormalizeOp op) {
  Value mean = channelValues(b, op.getMean());
  Value deviation = channelValues(b, op.getDeviation());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at);
    Scalar centred = x - e.readBroadcast(mean, at.drop_back(2)).to(x.type());
    return centred / e.readBroadcast(deviation, at.drop_back(2)).to(x.type());
  });
}

} // namespace remx::legalize
