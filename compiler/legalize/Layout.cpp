// Lowers the operators that rearrange or repeat the elements of one tensor.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// Reads the op's first operand at `source` of each position of its result.
Value gather(Builder &b, Operation *op, function_ref<Shape(Indices)> source) {
  return nn::gather(b, op->getOperand(0), shapeOf(op->getResult(0)), source);
}

Value reshape(Builder &b, Operation *op) {
  return nn::reshape(b, op->getOperand(0), shapeOf(op->getResult(0)));
}

Value broadcast(Builder &b, Operation *op) {
  return gather(b, op,
                [&](Indices at) { return broadcastIndices(shapeOf(op->getOperand(0)), at); });
}

/// The input as (N, C, taps..., windows...).
Value cutPatches(Builder &b, mx::PatchesOp op) {
  Shape input = shapeOf(op.getInput());
  size_t rank = op.getKernel().size();
  Shape shape = join(join(Indices(input).take_front(2), Shape(op.getKernel())),
                     op.getWindows(Indices(input).drop_front(2)));
  Type element = getElementTypeOrSelf(op.getType());
  return compute(b, shape, element, [&](Element &e, Indices at) {
    Shape source(at.take_front(2));
    Shape inside;
    for (size_t axis = 0; axis < rank; ++axis) {
      source.push_back(at[2 + axis] * op.getDilate()[axis] +
                       at[2 + rank + axis] * op.getStride()[axis] - op.getPad()[axis]);
      if (op.getPad()[axis] > 0)
        inside.append({source.back(), input[2 + axis] - 1 - source.back()});
    }
    return e.when(inside, [&] { return e.read(op.getInput(), source); }, e.constant(0, element));
  });
}

/// Each pixel sums the taps that fall on it. Its coordinates are taken apart into a phase and a
/// number of strides, so that along a row the taps are the same and the windows adjacent.
Value addPatches(Builder &b, mx::PatchesOp op) {
  Shape image = shapeOf(op.getType());
  size_t rank = op.getKernel().size();
  Shape kernel(op.getKernel());
  Shape windows = op.getWindows(Indices(image).drop_front(2));
  Shape phased = join(image, Indices(image).drop_front(2));
  for (auto [axis, stride] : llvm::enumerate(op.getStride())) {
    phased[2 + axis] = nn::min(image[2 + axis], stride);
    phased[2 + rank + axis] = nn::ceilDiv(image[2 + axis], stride);
  }
  Type element = getElementTypeOrSelf(op.getType());
  Value sums = compute(b, phased, element, [&](Element &e, Indices at) {
    return e.reduce(Combiner::Add, kernel, [&](Indices tap) {
      Shape window;
      Shape falls;
      for (size_t axis = 0; axis < rank; ++axis) {
        Expr offset = at[2 + axis] + op.getPad()[axis] - tap[axis] * op.getDilate()[axis];
        window.push_back(at[2 + rank + axis] + nn::floorDiv(offset, op.getStride()[axis]));
        falls.append({-nn::mod(offset, op.getStride()[axis]), window.back(),
                      windows[axis] - 1 - window.back()});
      }
      Shape source{at[0], at[1] * nn::product(kernel) + nn::dot(tap, nn::rowMajorStrides(kernel)),
                   nn::dot(window, nn::rowMajorStrides(windows))};
      return e.when(falls, [&] { return e.read(op.getInput(), source); }, e.constant(0, element));
    });
  });
  return nn::gather(b, sums, image, [&](Indices at) {
    Shape source = join(at, at.drop_front(2));
    for (auto [axis, stride] : llvm::enumerate(op.getStride())) {
      source[2 + axis] = nn::mod(at[2 + axis], stride);
      source[2 + rank + axis] = nn::floorDiv(at[2 + axis], stride);
    }
    return source;
  });
}

} // namespace

Value lower(Builder &b, mx::RefineOp op) {
  return gather(b, op, [](Indices at) { return Shape(at); });
}

Value lower(Builder &b, mx::ReshapeOp op) { return reshape(b, op); }
Value lower(Builder &b, mx::ReshapeLikeOp op) { return reshape(b, op); }
Value lower(Builder &b, mx::ExpandDimsOp op) { return reshape(b, op); }
Value lower(Builder &b, mx::SqueezeOp op) { return reshape(b, op); }
Value lower(Builder &b, mx::BroadcastOp op) { return broadcast(b, op); }
Value lower(Builder &b, mx::BroadcastLikeOp op) { return broadcast(b, op); }

Value lower(Builder &b, mx::TransposeOp op) {
  return nn::transpose(b, op.getInput(), op.getPermutation(shapeOf(op.getInput()).size()));
}

Value lower(Builder &b, mx::SwapAxesOp op) {
  return gather(b, op, [&](Indices at) {
    Shape source(at);
    std::swap(source[mx::wrapAxis(op.getFirst(), at.size())],
              source[mx::wrapAxis(op.getSecond(), at.size())]);
    return source;
  });
}

Value lower(Builder &b, mx::ArrangeOp op) {
  return gather(b, op, [&](Indices at) {
    Shape source(shapeOf(op.getInput()).size());
    for (auto [origin, index] : llvm::zip(op.getOrigins(source.size()), at))
      if (origin)
        source[*origin] = index;
    return source;
  });
}

Value lower(Builder &b, mx::RollOp op) {
  Shape shape = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), shape.size());
  Expr shift = nn::min(nn::max(nn::mod(op.getShift(), shape[axis]), 0), shape[axis]);
  // Two slices are contiguous, where one read modulo the extent would gather.
  auto cut = [&](const Expr &begin, const Expr &count) {
    return nn::gather(b, op.getInput(), replaceAt(shape, axis, count),
                      [&](Indices at) { return replaceAt(at, axis, begin + at[axis]); });
  };
  if (shift == 0)
    return op.getInput();
  Expr rest = shape[axis] - shift;
  return b.create<nn::ConcatOp>(op.getType(), ValueRange{cut(rest, shift), cut(0, rest)}, axis,
                                DenseI64ArrayAttr(), /*dense=*/false);
}

Value lower(Builder &b, mx::ReverseOp op) {
  Shape shape = shapeOf(op.getInput());
  return gather(b, op, [&](Indices at) {
    Shape source(at);
    for (int64_t listed : op.getAxes()) {
      size_t axis = mx::wrapAxis(listed, at.size());
      source[axis] = shape[axis] - 1 - at[axis];
    }
    return source;
  });
}

Value lower(Builder &b, mx::DepthToSpaceOp op) {
  Expr channels = shapeOf(op.getType())[1];
  int64_t block = op.getBlock();
  return gather(b, op, [&](Indices at) {
    Expr cell = nn::mod(at[2], block) * block + nn::mod(at[3], block);
    return Shape{at[0], cell * channels + at[1], nn::floorDiv(at[2], block),
                 nn::floorDiv(at[3], block)};
  });
}

Value lower(Builder &b, mx::SpaceToDepthOp op) {
  Expr channels = shapeOf(op.getInput())[1];
  int64_t block = op.getBlock();
  return gather(b, op, [&](Indices at) {
    Shape part = nn::delinearize(at[1], {block, block, channels});
    return Shape{at[0], part[2], at[2] * block + part[0], at[3] * block + part[1]};
  });
}

Value lower(Builder &b, mx::TileOp op) {
  Shape input = shapeOf(op.getInput());
  return gather(b, op, [&](Indices at) {
    Shape source(at.take_back(input.size()));
    for (auto [index, extent, count] :
         llvm::zip(llvm::reverse(source), llvm::reverse(input), llvm::reverse(op.getReps())))
      if (count != 1)
        index = nn::mod(index, extent);
    return source;
  });
}

Value lower(Builder &b, mx::RepeatOp op) {
  return gather(b, op, [&](Indices at) {
    size_t axis = mx::wrapAxis(op.getAxis(), at.size());
    return replaceAt(at, axis, nn::floorDiv(at[axis], op.getRepeats()));
  });
}

Value lower(Builder &b, mx::PatchesOp op) {
  return op.getImage() ? addPatches(b, op)
                       : nn::reshape(b, cutPatches(b, op), shapeOf(op.getType()));
}

} // namespace remx::legalize
