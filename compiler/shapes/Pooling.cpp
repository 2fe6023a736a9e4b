// Shape rules for pooling.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

void checkElement(Inference &in, mx::PoolKind kind, Value input) {
  if (kind != mx::PoolKind::Max)
    in.checkFloat(input);
}

} // namespace

void infer(Inference &in, mx::PoolingOp op) {
  if (!in.checkRank(op.getInput(), op.getKernel().size() + 2))
    return;
  checkElement(in, op.getKind(), op.getInput());
  Shape shape = in.shape(op.getInput());
  std::string message = fmt::format("the kernel ({}) does not fit in an input of shape {}",
                                    fmt::join(op.getKernel(), ", "), nn::str(shape));
  for (auto [extent, kernel, stride, pad] :
       llvm::zip(llvm::drop_begin(shape, 2), op.getKernel(), op.getStride(), op.getPad())) {
    Expr slack = extent + 2 * pad - kernel;
    if (op.getConvention() == mx::Convention::Same) {
      extent = nn::ceilDiv(extent, stride);
      continue;
    }
    in.require(slack, message);
    bool roundsUp = op.getConvention() == mx::Convention::Full;
    extent = (roundsUp ? nn::ceilDiv(slack, stride) : nn::floorDiv(slack, stride)) + 1;
  }
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::GlobalPoolingOp op) {
  if (!in.checkRank(op.getInput(), 3, Inference::anyRank))
    return;
  checkElement(in, op.getKind(), op.getInput());
  Shape shape = in.shape(op.getInput());
  std::fill(shape.begin() + 2, shape.end(), 1);
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::AdaptivePoolingOp op) {
  if (!in.checkRank(op.getInput(), 4))
    return;
  in.checkFloat(op.getInput());
  Shape shape = in.shape(op.getInput());
  llvm::copy(op.getSize(), shape.begin() + 2);
  in.define(op, shape, in.element(op.getInput()));
}

} // namespace remx::shapes
