// Shape rules for convolutions.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// Checks the operands, and returns the input's shape. `isTransposed` tells the weight's layout.
template <typename Op>
std::optional<Shape> checkOperands(Inference &in, Op op, bool isTransposed) {
  size_t rank = op.getKernel().size() + 2;
  if (!in.checkRank(op.getInput(), rank))
    return std::nullopt;
  Shape input = in.shape(op.getInput());
  int64_t groups = op.getGroups();

  // Where the weight tells the channels, a mismatch is the input's fault.
  if (in.isRanked(op.getWeight()) && in.shape(op.getWeight()).size() == rank) {
    Shape weight = in.shape(op.getWeight());
    Expr channels = isTransposed ? weight[0] : weight[1] * groups;
    if (channels.isConstant()) {
      std::string message = fmt::format("needs {} channels, but its input has shape {}",
                                        channels.str(), nn::str(input));
      input[1] = channels;
      in.expect(op.getInput(), input, message);
    }
  }
  Expr depth = in.divide(
      input[1], groups,
      fmt::format("cannot divide the channels of shape {} into {} groups", nn::str(input), groups));
  if (!depth.isConstant() && !Unknowns::occurIn(depth))
    in.fail(fmt::format("needs a fixed number of channels, not the shape {}", nn::str(input)));
  Shape weight =
      isTransposed ? Shape{input[1], op.getFilters() / groups} : Shape{op.getFilters(), depth};
  llvm::append_range(weight, op.getKernel());
  in.expectRole(op.getWeight(), weight, "weight");
  if (op.getBias())
    in.expectRole(op.getBias(), {op.getFilters()}, "bias");
  return input;
}

} // namespace

void infer(Inference &in, mx::ConvolutionOp op) {
  Type element = in.checkFactors(op.getInput(), op.getWeight(), op.getInteger());
  std::optional<Shape> input = checkOperands(in, op, /*isTransposed=*/false);
  if (!input)
    return;
  std::string message = fmt::format("the kernel ({}) does not fit in an input of shape {}",
                                    fmt::join(op.getKernel(), ", "), nn::str(*input));
  Shape result{input->front(), op.getFilters()};
  for (auto [axis, extent] : llvm::enumerate(llvm::drop_begin(*input, 2))) {
    Expr slack = extent + 2 * op.getPad()[axis] - op.getSpan(axis);
    in.require(slack, message);
    result.push_back(nn::floorDiv(slack, op.getStride()[axis]) + 1);
  }
  in.define(op, result, element);
}

void infer(Inference &in, mx::DeconvolutionOp op) {
  in.checkFloat(op.getInput());
  std::optional<Shape> input = checkOperands(in, op, /*isTransposed=*/true);
  if (!input)
    return;
  Shape result{input->front(), op.getFilters()};
  for (auto [axis, extent] : llvm::enumerate(llvm::drop_begin(*input, 2))) {
    mx::Range kept = op.getKept(axis, extent);
    if (op.getTarget()) {
      in.require((extent - 1) * op.getStride()[axis] + op.getSpan(axis) - kept.size(),
                 fmt::format("attribute 'target_shape' is too large for an input of shape {}",
                             nn::str(*input)));
    }
    result.push_back(kept.size());
  }
  in.define(op, result, in.element(op.getInput()));
}

} // namespace remx::shapes
