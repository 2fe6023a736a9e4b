// Shape rules for the operators that read images at displaced positions.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::GridOp op) {
  std::optional<ArrayRef<int64_t>> size = op.getSize();
  if (!in.checkRank(op.getInput(), size ? 2 : 4))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  in.equate(shape[1], size ? 6 : 2,
            fmt::format("needs {}, not the shape {}",
                        size ? "affine maps of 6 numbers" : "a flow of 2 channels",
                        nn::str(shape)));
  in.define(op, {shape[0], 2, size ? (*size)[0] : shape[2], size ? (*size)[1] : shape[3]},
            in.element(op.getInput()));
}

void infer(Inference &in, mx::GridSampleOp op) {
  std::optional<Shape> input = in.checkImages(op.getInput());
  if (!input || !in.checkRank(op.getGrid(), 4))
    return;
  Shape grid = in.shape(op.getGrid());
  in.expectRole(op.getGrid(), {input->front(), 2, grid[2], grid[3]}, "grid");
  in.define(op, {input->front(), (*input)[1], grid[2], grid[3]},
            in.commonElement(op.getOperands()));
}

void infer(Inference &in, mx::DeformOp op) {
  std::optional<Shape> input = in.checkImages(op.getInput());
  if (!input)
    return;
  in.divide((*input)[1], op.getGroups(),
            fmt::format("cannot divide the channels of shape {} into {} groups", nn::str(*input),
                        op.getGroups()));
  ArrayRef<int64_t> kernel = op.getKernel();
  Shape result = *input;
  Shape taps{input->front(), kernel[0] * kernel[1]};
  if (kernel[0] * kernel[1] > INT32_MAX / op.getGroups())
    return in.fail("the kernel is too large");
  taps[1] *= op.getGroups();
  for (size_t axis : {0, 1}) {
    Expr slack =
        (*input)[2 + axis] + 2 * op.getPad()[axis] - (kernel[axis] - 1) * op.getDilate()[axis] - 1;
    in.require(slack, fmt::format("the kernel ({}) does not fit in an input of shape {}",
                                  fmt::join(kernel, ", "), nn::str(*input)));
    taps.push_back(nn::floorDiv(slack, op.getStride()[axis]) + 1);
    result[2 + axis] = taps.back() * kernel[axis];
  }
  if (op.getMask())
    in.expectRole(op.getMask(), taps, "mask");
  taps[1] *= 2;
  in.expectRole(op.getOffsets(), taps, "list of offsets");
  in.define(op, result, in.commonElement(op.getOperands()));
}

void infer(Inference &in, mx::CorrelationOp op) {
  if (!in.checkImages(op.getLhs()))
    return;
  Shape shape = in.commonShape(op.getOperands());
  int64_t side = op.getReach() / op.getStep() * 2 + 1;
  if (side >= 1 << 16)
    return in.fail("attribute 'max_displacement' is too large");
  std::string message =
      fmt::format("the patches and their displacements do not fit in the shape {}", nn::str(shape));
  shape[1] = side * side;
  for (Expr &extent : llvm::drop_begin(shape, 2)) {
    Expr slack = extent - 2 * op.getReach() - op.getKernel();
    in.require(slack, message);
    extent = nn::floorDiv(slack, op.getStride()) + 1;
  }
  in.define(op, shape, in.commonElement(op.getOperands()));
}

} // namespace remx::shapes
