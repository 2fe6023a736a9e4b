// Shape rules for the operators that write at or convert coordinates given by data.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::ScatterOp op) {
  Shape result =
      op.getBase() ? in.shape(op.getBase()) : Shape(op.getShape()->begin(), op.getShape()->end());
  Shape indices = in.shape(op.getIndices());
  std::optional<int64_t> depth = indices.size() < 2 ? 1 : indices.front().asConstant();
  if (!depth || *depth > std::ssize(result))
    return in.fail(
        fmt::format("indices of shape {} do not hold coordinates for a result of shape {}",
                    nn::str(indices), nn::str(result)));
  auto slices = Shape(ArrayRef(indices).drop_front(indices.size() < 2 ? 0 : 1));
  if (slices.empty())
    slices.emplace_back(1);
  llvm::append_range(slices, ArrayRef(result).drop_front(*depth));

  std::string message =
      fmt::format("indices of shape {} into the shape {} need values of shape {}, not {}",
                  nn::str(indices), nn::str(result), nn::str(slices), in.describe(op.getUpdates()));
  size_t rank = in.shape(op.getUpdates()).size();
  if (op.getBroadcast() && rank <= slices.size())
    in.stretch(op.getUpdates(), ArrayRef(slices).take_back(rank), message);
  else
    in.expect(op.getUpdates(), slices, message);
  in.define(op, result,
            in.commonElement({op.getBase() ? op.getBase() : op.getUpdates(), op.getUpdates()}));
}

void infer(Inference &in, mx::RavelOp op) {
  Shape shape = in.shape(op.getInput());
  int64_t depth = std::ssize(op.getShape());
  if (op.getInverse()) {
    shape.insert(shape.begin(), depth);
  } else if (in.checkRank(op.getInput(), 2)) {
    in.equate(shape.front(), depth,
              fmt::format("needs {} rows of coordinates, not the shape {}", depth, nn::str(shape)));
    shape.erase(shape.begin());
  }
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::SliceAssignOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  mx::Range bounds = op.getBounds(shape[*axis]);
  shape[*axis] = in.countAsExtent(bounds.steps(op.getStep()));
  in.expectRole(op.getValues(), shape, "slice");
  in.define(op, in.shape(op.getInput()), in.commonElement(op.getOperands()));
}

} // namespace remx::shapes
