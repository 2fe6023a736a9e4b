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

} // namespace remx::legalize
