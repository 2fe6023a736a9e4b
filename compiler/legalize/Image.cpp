// Lowers resizing and image preprocessing.
#include "compiler/legalize/Lowerings.h"
#include "dialects/nn/Hints.h"

#include <numbers>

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

/// The height (0) or the width (1) in an image's resize, or that of its window if there is one.
struct Side {
  Side(Element &e, mx::ImageResizeOp op, size_t side)
      : axis(shapeOf(op.getInput()).size() - 3 + side), whole(shapeOf(op.getInput())[axis]),
        to(shapeOf(op.getType())[axis]), extent(e.index(whole)) {
    if (op.getWindow()) {
      origin = clamp(e.read(op.getWindow(), Expr(int64_t(side))), 0, extent - 1);
      extent = clamp(e.read(op.getWindow(), Expr(int64_t(2 + side))), 1, extent - origin);
    }
    scale = 1 / (e.index(to).toFloat(64) / extent.toFloat(64));
  }

  /// The pixel of the image at `position` of the window, or the nearest that the window has.
  Scalar pixel(Scalar position) const {
    return origin + clamp(position.toInteger(64), 0, extent - 1);
  }
  /// Where the middle of a pixel of the result falls, as an f32.
  Scalar centre(Scalar index) const { return ((index + 0.5) * scale - 0.5).toFloat(32); }

  size_t axis;
  Expr whole, to;
  Scalar extent, origin = 0;
  /// Pixels of the input to one of the result, as an f64.
  Scalar scale = 0;
};

Sample sampleSide(Element &e, mx::ImageResizeOp op, size_t which, Indices at) {
  Side side(e, op, which);
  Scalar index = e.index(at[side.axis]).toFloat(64);
  if (op.getResampling() == mx::Resampling::Linear) {
    Scalar low = floor(side.centre(index));
    return {side.pixel(low), side.pixel(low + 1), side.centre(index) - low};
  }
  Scalar low = floor(index * side.scale);
  Scalar share = (index + 1 - (low + 1) / side.scale).toFloat(32);
  return {side.pixel(low), side.pixel(low + 1), select(share <= 0, 0, share - floor(share))};
}

bool growsTaller(mx::ImageResizeOp op) {
  return nn::Hints(op)(shapeOf(op.getType()).end()[-3] - shapeOf(op.getInput()).end()[-3]) > 0;
}

Value resizeToNearest(Builder &b, mx::ImageResizeOp op) {
  Shape to = shapeOf(op.getType());
  size_t rowAxis = to.size() - 3;
  Value columns = compute(b, to[rowAxis + 1], b.getI64Type(), [&](Element &e, Indices at) {
    return sampleSide(e, op, 1, Shape(to.size(), at[0])).low;
  });
  auto pick = [&](Element &e, Indices at, Scalar row) {
    return readPixel(e, op.getInput(), at, rowAxis, row, e.read(columns, at[rowAxis + 1]));
  };
  // A row that is repeated is picked from only once, and then copied.
  Value wide;
  if (growsTaller(op))
    wide = compute(b, replaceAt(to, rowAxis, shapeOf(op.getInput())[rowAxis]),
                   getElementTypeOrSelf(op.getType()),
                   [&](Element &e, Indices at) { return pick(e, at, e.index(at[rowAxis])); });
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar row = sampleSide(e, op, 0, at).low;
    return wide ? e.read(wide, replaceAt(at, rowAxis, Expr::operand(0)), row) : pick(e, at, row);
  });
}

/// Mixes two columns, then two rows. Bytes follow OpenCV's arithmetic: weights of 11 bits, and its
/// very order of shifts.
Value resizeByNeighbours(Builder &b, mx::ImageResizeOp op) {
  Shape from = shapeOf(op.getInput());
  Shape to = shapeOf(op.getType());
  size_t rowAxis = from.size() - 3;
  auto weigh = [](Scalar x, Scalar share) {
    return x * (x.isFloat() ? share : roundEven(share * 2048)).to(x.type());
  };
  auto mixColumns = [&](Element &e, Indices at, Scalar row) {
    Sample x = sampleSide(e, op, 1, at);
    Scalar left = weigh(readPixel(e, op.getInput(), at, rowAxis, row, x.low), 1 - x.weight);
    Scalar sum = left + weigh(readPixel(e, op.getInput(), at, rowAxis, row, x.high), x.weight);
    return sum.isFloat() ? sum : sum >> 4;
  };
  // Unless the rows are thinned to less than half, each is needed more than once.
  nn::Hints typical(op);
  Value wide;
  if (typical(2 * to[rowAxis] - from[rowAxis]) > 0)
    wide = compute(b, replaceAt(to, rowAxis, from[rowAxis]), workingType(op.getType()),
                   [&](Element &e, Indices at) { return mixColumns(e, at, e.index(at[rowAxis])); });
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto term = [&](Scalar row, Scalar share) {
      Scalar x = weigh(wide ? e.read(wide, replaceAt(at, rowAxis, Expr::operand(0)), row)
                            : mixColumns(e, at, row),
                       share);
      return x.isFloat() ? x : x >> 16;
    };
    Sample y = sampleSide(e, op, 0, at);
    Scalar top = term(y.low, 1 - y.weight);
    Scalar sum = top + term(y.high, y.weight);
    return sum.isFloat() ? sum : (sum + 2) >> 2;
  });
}

/// Keys's kernel, with OpenCV's slope.
Scalar cubicWeight(Scalar distance) {
  constexpr double slope = -0.75;
  Scalar x = abs(distance);
  return select(x <= 1, ((slope + 2) * x - (slope + 3)) * x * x + 1,
                slope * (((x - 5) * x + 8) * x - 4));
}

/// Up to a constant factor.
Scalar lanczosWeight(Scalar distance) {
  Scalar angle = std::numbers::pi * distance.toFloat(64);
  return select(angle == 0, 0.25, sin(angle) * sin(0.25 * angle) / (angle * angle));
}

/// For each position on one axis of the result, the pixels that it mixes and their weights.
struct Filter {
  Filter(Builder &b, mx::ImageResizeOp op, size_t side) {
    using enum mx::Resampling;
    mx::Resampling kind = op.getResampling();
    axis = shapeOf(op.getInput()).size() - 3 + side;
    Expr to = shapeOf(op.getType())[axis];
    int64_t before = kind == Cubic ? 1 : 3;
    taps = kind == Area ? nn::ceilDiv(shapeOf(op.getInput())[axis], to) + 1 : 2 * before + 2;
    auto table = [&](Type type,
                     function_ref<Scalar(Element &, const Side &, Scalar, Scalar)> entry) {
      return compute(b, {taps, to}, type, [&](Element &e, Indices at) {
        Side own(e, op, side);
        Scalar index = e.index(at[1]).toFloat(64);
        Scalar start = kind == Area ? index * own.scale : own.centre(index).toFloat(64);
        Scalar position = floor(start) + e.index(at[0] - (kind == Area ? 0 : before)).toFloat(64);
        return entry(e, own, start, position);
      });
    };
    pixels = table(b.getI64Type(), [](Element &, const Side &own, Scalar, Scalar position) {
      return own.pixel(position);
    });
    bool isFixedPoint = kind != Area && !isa<FloatType>(getElementTypeOrSelf(op.getType()));
    weights = table(isFixedPoint ? b.getI32Type() : Type(b.getF32Type()),
                    [&](Element &e, const Side &own, Scalar start, Scalar position) {
                      if (kind == Area) {
                        // OpenCV leaves out slivers.
                        Scalar overlap =
                            min(position + 1, start + own.scale) - max(position, start);
                        return select(overlap > 1e-3, overlap, 0);
                      }
                      Scalar weight = cubicWeight(start - position);
                      if (kind == Lanczos)
                        weight = lanczosWeight(start - position) /
                                 e.reduce(Combiner::Add, 0, taps, [&](const Expr &tap) {
                                   return lanczosWeight(start - floor(start) -
                                                        e.index(tap - before).toFloat(64));
                                 });
                      return isFixedPoint ? roundEven(weight.toFloat(32) * 2048) : weight;
                    });
  }

  /// The weighted sum at `at`, which is a position of the result on this filter's axis.
  Scalar apply(Element &e, Value image, Indices at) const {
    return e.reduce(Combiner::Add, 0, taps, [&](const Expr &tap) {
      Scalar x =
          e.read(image, replaceAt(at, axis, Expr::operand(0)), e.read(pixels, {tap, at[axis]}));
      Scalar weight = e.read(weights, {tap, at[axis]});
      return x.isFloat() ? x * weight.to(x.type()) : x.to(weight.type()) * weight;
    });
  }

  size_t axis;
  Expr taps;
  Value pixels, weights;
};

/// One axis at a time. Rows mix as whole vectors and columns do not, so the columns have their turn
/// while the rows are fewest.
Value resizeByFilter(Builder &b, mx::ImageResizeOp op) {
  Filter first(b, op, 0);
  Filter second(b, op, 1);
  if (growsTaller(op))
    std::swap(first, second);
  Type element = getElementTypeOrSelf(op.getType());
  Shape between = replaceAt(shapeOf(op.getInput()), first.axis, shapeOf(op.getType())[first.axis]);
  Value half = compute(b, between, element.isF64() ? element : getElementTypeOrSelf(first.weights),
                       [&](Element &e, Indices at) { return first.apply(e, op.getInput(), at); });
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar sum = second.apply(e, half, at);
    if (!sum.isFloat())
      return clamp(roundEven(sum.toFloat(32) * 0x1p-22), 0, 255);
    if (op.getResampling() != mx::Resampling::Area)
      return sum;
    Scalar tallness = Side(e, op, 0).scale;
    Scalar wideness = Side(e, op, 1).scale;
    Scalar mean = sum * (1 / (tallness * wideness)).to(sum.type());
    // Only where it halves both axes does OpenCV round ties up.
    return isa<FloatType>(element)
               ? mean
               : select((tallness == 2) & (wideness == 2), floor(mean + 0.5), roundEven(mean));
  });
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
  using enum mx::Resampling;
  if (op.getResampling() == Nearest)
    return resizeToNearest(b, op);
  if (op.getResampling() == Linear)
    return resizeByNeighbours(b, op);
  if (op.getResampling() != Area)
    return resizeByFilter(b, op);
  // OpenCV averages areas only if neither axis grows. Where the extents tell, one way is dropped.
  Value shrunk = resizeByFilter(b, op);
  Value grown = resizeByNeighbours(b, op);
  Shape from = shapeOf(op.getInput());
  Shape to = shapeOf(op.getType());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto read = [&](Value image) { return e.read(image, at); };
    size_t row = at.size() - 3;
    Shape spare{from[row] - to[row], from[row + 1] - to[row + 1]};
    if (op.getWindow()) {
      Scalar shrinks = Side(e, op, 0).scale >= 1;
      return select(shrinks & (Side(e, op, 1).scale >= 1), read(shrunk), read(grown));
    }
    return e.when(spare, [&] { return read(shrunk); }, read(grown));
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
