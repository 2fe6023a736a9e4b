// Lowers convolutions.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

using Ints = SmallVector<int64_t, 3>;

/// A group with fewer filters leaves the tile of a product mostly empty.
constexpr int64_t leastFilters = 4;

/// Whether `nn.conv` can compute the op, and is the better way to.
template <typename Op>
bool fitsConv(Op op) {
  // Stacking the planes of a depthwise convolution would leave groups too thin for any kernel.
  bool isThin = op.getKernel().size() == 3 && op.getKernel()[0] > 1 && op.getGroups() > 1 &&
                op.getFilters() / op.getGroups() < leastFilters;
  Type element = getElementTypeOrSelf(op.getType());
  return element.isInteger() || (!isThin && !element.isF64());
}

/// The type in which `nn.conv` takes `tensor`.
Type factorType(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return element.isInteger(8) ? element : Float32Type::get(tensor.getContext());
}

/// An `nn.conv` on one or two spatial axes, for bytes or for any float type that f32 holds.
Value buildPlaneConv(Builder &b, Value input, Value weights, Value bias, const Shape &result,
                     ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations, ArrayRef<int64_t> pads,
                     int64_t groups) {
  bool isLine = result.size() == 3;
  auto plane = [&](const Shape &shape) { return isLine ? insertAt(shape, 2, 1) : shape; };
  Type sums = workingType(factorType(input));
  auto asPlane = [&](Value tensor) {
    return nn::reshape(b, sums.isF32() ? convert(b, tensor, sums) : tensor, plane(shapeOf(tensor)));
  };
  auto pair = [&](ArrayRef<int64_t> values, int64_t height) {
    return Ints{isLine ? height : values.front(), values.back()};
  };
  input = asPlane(input);
  weights = asPlane(weights);
  Value conv = b.create<nn::ConvOp>(nn::tensorType(plane(result), sums), input, weights,
                                    convert(b, bias, sums),
                                    cast<TensorType>(weights.getType()).getShape().drop_front(2),
                                    pair(strides, 1), pair(dilations, 1), pair(pads, 0), groups);
  return nn::reshape(b, conv, result);
}

/// The same on up to three. There, each plane of the result is a sample of its own, whose channels
/// are those of all the input planes under its window.
Value buildConv(Builder &b, Value input, Value weights, Value bias, const Shape &result,
                ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations, ArrayRef<int64_t> pads,
                int64_t groups) {
  if (result.size() < 5)
    return buildPlaneConv(b, input, weights, bias, result, strides, dilations, pads, groups);
  Shape from = shapeOf(input);
  Shape kernel = shapeOf(weights);

  // A window along the depth alone needs no copy: to it, a plane is one long row.
  if (llvm::all_of(std::array{1, 2}, [&](int axis) {
        return kernel[2 + axis] == 1 && strides[axis] == 1 && pads[axis] == 0 &&
               from[2 + axis] == result[2 + axis];
      })) {
    auto flat = [](const Shape &x) { return Shape{x[0], x[1], x[2], x[3] * x[4]}; };
    Value conv = buildPlaneConv(
        b, nn::reshape(b, input, flat(from)), nn::reshape(b, weights, flat(kernel)), bias,
        flat(result), strides.drop_back(), dilations.drop_back(), pads.drop_back(), groups);
    return nn::reshape(b, conv, result);
  }

  Shape samples{result[0], result[2]};
  Shape channels{groups, kernel[2], kernel[1]};
  Value stacked =
      compute(b, {nn::product(samples), nn::product(channels), from[3], from[4]}, factorType(input),
              [&](Element &e, Indices at) {
                Shape sample = nn::delinearize(at[0], samples);
                Shape channel = nn::delinearize(at[1], channels);
                Expr plane = sample[1] * strides[0] + channel[1] * dilations[0] - pads[0];
                auto read = [&] {
                  return e.read(
                      input, {sample[0], channel[0] * kernel[1] + channel[2], plane, at[2], at[3]});
                };
                return e.when({plane, from[2] - 1 - plane}, read, e.constant(0, factorType(input)));
              });
  Value stackedWeights = nn::reshape(b, nn::transpose(b, weights, {0, 2, 1, 3, 4}),
                                     {kernel[0], kernel[2] * kernel[1], kernel[3], kernel[4]});
  Value conv = buildPlaneConv(
      b, stacked, stackedWeights, bias, {nn::product(samples), result[1], result[3], result[4]},
      strides.drop_front(), dilations.drop_front(), pads.drop_front(), groups);
  return nn::gather(b, conv, result, [&](Indices at) {
    return Shape{at[0] * result[2] + at[2], at[1], at[3], at[4]};
  });
}

/// Sums `term(group, channel)` over the input channels that `filter` sees, and adds its bias.
template <typename Op>
Scalar sumOverGroup(Element &e, Op op, const Expr &filter,
                    function_ref<Scalar(const Expr &, const Expr &)> term) {
  Expr depth = nn::floorDiv(shapeOf(op.getInput())[1], op.getGroups());
  Expr group = op.getGroups() == 1 ? 0 : nn::floorDiv(filter, op.getFilters() / op.getGroups());
  Scalar sum = e.reduce(Combiner::Add, Indices(depth),
                        [&](Indices channel) { return term(group, group * depth + channel[0]); });
  return op.getBias() ? sum + e.read(op.getBias(), filter).to(sum.type()) : sum;
}

Value convolveByElement(Builder &b, mx::ConvolutionOp op) {
  Shape input = shapeOf(op.getInput());
  Expr depth = shapeOf(op.getWeight())[1];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    // The taps that fall inside the input.
    Shape origins, begins, ends;
    for (auto [axis, position] : llvm::enumerate(at.drop_front(2))) {
      Expr origin = origins.emplace_back(position * op.getStride()[axis] - op.getPad()[axis]);
      int64_t dilation = op.getDilate()[axis];
      begins.push_back(nn::max(nn::ceilDiv(-origin, dilation), 0));
      ends.push_back(
          nn::min(nn::ceilDiv(input[2 + axis] - origin, dilation), op.getKernel()[axis]));
    }
    return sumOverGroup(e, op, at[1], [&](const Expr &group, const Expr &channel) {
      return e.reduce(Combiner::Add, begins, ends, [&](Indices tap) {
        Shape source{at[0], channel};
        for (auto [origin, step, dilation] : llvm::zip(origins, tap, op.getDilate()))
          source.push_back(origin + step * dilation);
        Scalar x = e.read(op.getInput(), source);
        return x * e.read(op.getWeight(), join({at[1], channel - group * depth}, tap)).to(x.type());
      });
    });
  });
}

/// Copies each window into a row, and multiplies each group's rows by its filters.
Value convolveByProduct(Builder &b, mx::ConvolutionOp op) {
  Shape input = shapeOf(op.getInput());
  Shape result = shapeOf(op.getType());
  Shape window = eraseAt(shapeOf(op.getWeight()), 0);
  Shape pixels = eraseAt(result, 1);
  int64_t groups = op.getGroups();
  int64_t filters = op.getFilters() / groups;
  Type element = getElementTypeOrSelf(op.getType());

  // The channel goes last, so that a channels-last input is copied in runs.
  Shape taps = join(Indices(window).drop_front(), window[0]);
  Value windows =
      compute(b, join(join(Expr(groups), pixels), taps), element, [&](Element &e, Indices at) {
        Indices pixel = at.slice(1, pixels.size());
        Indices tap = at.take_back(taps.size());
        Shape source{pixel[0], at[0] * window[0] + tap.back()};
        Shape conditions;
        for (auto [axis, position] : llvm::enumerate(pixel.drop_front())) {
          const Expr &index =
              source.emplace_back(position * op.getStride()[axis] +
                                  tap[axis] * op.getDilate()[axis] - op.getPad()[axis]);
          conditions.append({index, input[2 + axis] - 1 - index});
        }
        return e.when(
            conditions, [&] { return e.read(op.getInput(), source); }, e.constant(0, element));
      });
  Value weights =
      nn::gather(b, op.getWeight(), {groups, nn::product(taps), filters}, [&](Indices at) {
        Shape tap = nn::delinearize(at[1], taps);
        return join({at[0] * filters + at[2], tap.back()}, Indices(tap).drop_back());
      });
  Value sums =
      multiply(b, nn::reshape(b, windows, {groups, nn::product(pixels), nn::product(taps)}),
               weights, {}, element);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape filter = nn::delinearize(at[1], {groups, filters});
    Scalar sum =
        e.read(sums, {filter[0], nn::dot(eraseAt(at, 1), nn::rowMajorStrides(pixels)), filter[1]});
    return op.getBias() ? sum + e.read(op.getBias(), at[1]) : sum;
  });
}

/// One spatial axis of a deconvolution. Position `p` of the uncropped result is in block `p /
/// stride` at phase `p % stride`, and sums input `block - t` times kernel position `phase + t *
/// stride`.
struct Axis {
  Axis(mx::DeconvolutionOp op, size_t axis)
      : extent(shapeOf(op.getInput())[2 + axis]), kept(op.getKept(axis, extent)),
        stride(op.getStride()[axis]), dilation(op.getDilate()[axis]), span(op.getSpan(axis)),
        taps(llvm::divideCeilSigned(span, stride)) {}

  Expr block(const Expr &at) const { return nn::floorDiv(at + kept.begin, stride); }
  Expr phase(const Expr &at) const { return nn::mod(at + kept.begin, stride); }

  Expr extent;
  mx::Range kept;
  int64_t stride, dilation, span, taps;
};

/// The weight at `channels` and tap `taps` of `phases`, or zero where the dilated kernel has none.
Scalar readTap(Element &e, Value weight, ArrayRef<Axis> axes, Indices channels, Indices phases,
               Indices taps) {
  Shape indices(channels);
  Shape conditions;
  for (auto [axis, phase, tap] : llvm::zip(axes, phases, taps)) {
    Expr position = phase + tap * axis.stride;
    indices.push_back(nn::floorDiv(position, axis.dilation));
    conditions.push_back(-nn::mod(position, axis.dilation));
    if (axis.span % axis.stride != 0)
      conditions.push_back(axis.span - 1 - position);
  }
  return e.when(
      conditions, [&] { return e.read(weight, indices); },
      e.constant(0, getElementTypeOrSelf(weight)));
}

Value deconvolveByElement(Builder &b, mx::DeconvolutionOp op, ArrayRef<Axis> axes) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape blocks, phases, begins, ends;
    for (auto [axis, position] : llvm::zip(axes, at.drop_front(2))) {
      Expr block = blocks.emplace_back(axis.block(position));
      phases.push_back(axis.phase(position));
      begins.push_back(nn::max(block + 1 - axis.extent, 0));
      ends.push_back(nn::min(block + 1, axis.taps));
    }
    return sumOverGroup(e, op, at[1], [&](const Expr &group, const Expr &channel) {
      Expr filter = at[1] - group * (op.getFilters() / op.getGroups());
      return e.reduce(Combiner::Add, begins, ends, [&](Indices taps) {
        Shape source{at[0], channel};
        for (auto [block, tap] : llvm::zip(blocks, taps))
          source.push_back(block - tap);
        Scalar x = e.read(op.getInput(), source);
        return x * readTap(e, op.getWeight(), axes, {channel, filter}, phases, taps).to(x.type());
      });
    });
  });
}

/// A convolution of stride 1 computes every phase of each block as channels of its own, ordered
/// (group, phases..., filter). The result is then a view of that.
Value deconvolveBySubpixels(Builder &b, mx::DeconvolutionOp op, ArrayRef<Axis> axes) {
  Shape input = shapeOf(op.getInput());
  Expr depth = nn::floorDiv(input[1], op.getGroups());
  int64_t filters = op.getFilters() / op.getGroups();
  Shape parts{op.getGroups()};
  Shape window, blocks, firstBlocks;
  Ints pads;
  for (const Axis &axis : axes) {
    parts.emplace_back(axis.stride);
    window.emplace_back(axis.taps);
    // Blocks that the padding crops are skipped, as far as that needs no negative padding.
    int64_t first = std::min(axis.block(0).constantTerm(), axis.taps - 1);
    firstBlocks.emplace_back(first);
    pads.push_back(axis.taps - 1 - first);
    blocks.push_back(nn::max(axis.block(axis.kept.size() - 1) + 1, axis.extent) - first);
  }
  parts.emplace_back(filters);
  Expr channels = nn::product(parts);

  Value weights =
      compute(b, join({channels, depth}, window), b.getF32Type(), [&](Element &e, Indices at) {
        Shape part = nn::delinearize(at[0], parts);
        Shape taps;
        for (auto [axis, position] : llvm::zip(axes, at.drop_front(2)))
          taps.push_back(axis.taps - 1 - position);
        return readTap(e, op.getWeight(), axes, {part.front() * depth + at[1], part.back()},
                       Indices(part).drop_front(), taps);
      });
  Value bias;
  if (op.getBias())
    bias = nn::gather(b, op.getBias(), channels, [&](Indices at) {
      Shape part = nn::delinearize(at[0], parts);
      return Shape{part.front() * filters + part.back()};
    });
  Ints ones(axes.size(), 1);
  Value conv = buildConv(b, op.getInput(), weights, bias, join({input[0], channels}, blocks), ones,
                         ones, pads, op.getGroups());

  Value result = nn::gather(b, conv, shapeOf(op.getType()), [&](Indices at) {
    Shape filter = nn::delinearize(at[1], {op.getGroups(), filters});
    Shape part{filter[0]};
    Shape position;
    for (auto [axis, first, index] : llvm::zip(axes, firstBlocks, at.drop_front(2))) {
      part.push_back(axis.phase(index));
      position.push_back(axis.block(index) - first);
    }
    part.push_back(filter[1]);
    return join({at[0], nn::dot(part, nn::rowMajorStrides(parts))}, position);
  });
  return convert(b, result, getElementTypeOrSelf(op.getType()));
}

} // namespace

Value lower(Builder &b, mx::ConvolutionOp op) {
  if (!fitsConv(op))
    return op.getFilters() / op.getGroups() < leastFilters ? convolveByElement(b, op)
                                                           : convolveByProduct(b, op);
  Value result = buildConv(b, op.getInput(), op.getWeight(), op.getBias(), shapeOf(op.getType()),
                           op.getStride(), op.getDilate(), op.getPad(), op.getGroups());
  return convert(b, result, getElementTypeOrSelf(op.getType()));
}

Value lower(Builder &b, mx::DeconvolutionOp op) {
  // With fewer input channels to a group, there is too little to multiply for a matrix kernel.
  constexpr int64_t leastDepth = 4;
  SmallVector<Axis, 3> axes;
  for (size_t axis = 0; axis < op.getKernel().size(); ++axis)
    axes.emplace_back(op, axis);
  bool isDeep = shapeOf(op.getInput())[1].constantTerm() / op.getGroups() >= leastDepth;
  bool hasFixedPads = llvm::all_of(axes, [](const Axis &x) { return x.kept.begin.isConstant(); });
  return fitsConv(op) && isDeep && hasFixedPads ? deconvolveBySubpixels(b, op, axes)
                                                : deconvolveByElement(b, op, axes);
}

} // namespace remx::legalize
