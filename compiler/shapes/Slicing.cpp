// Shape rules for the operators that cut tensors apart, join them, or add a border.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::SliceOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  mx::Range bounds = op.getBounds(shape[*axis]);
  if (op.getStrict()) {
    std::string message = fmt::format(
        "positions {} to {} are not inside axis {} of the shape {}", op.getBegin().value_or(0),
        op.getEnd() ? std::to_string(*op.getEnd()) : "the end", *axis, nn::str(shape));
    for (const Expr &condition : {bounds.begin, bounds.size() - 1, shape[*axis] - bounds.end})
      in.require(condition, message);
  }
  shape[*axis] = in.countAsExtent(bounds.steps(op.getStep()));
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::SliceLikeOp op) {
  Shape shape = in.shape(op.getInput());
  Shape like = in.shape(op.getLike());
  std::string message =
      fmt::format("cannot cut the shape {} down to {}", nn::str(shape), nn::str(like));
  SmallVector<int64_t> axes(op.getAxes());
  if (axes.empty())
    axes = llvm::to_vector(llvm::seq(std::ssize(shape)));
  for (int64_t listed : axes) {
    std::optional<size_t> axis = in.checkAxis(listed, shape.size());
    if (!axis || *axis >= like.size())
      return in.fail(message);
    in.require(shape[*axis] - like[*axis], message);
    shape[*axis] = like[*axis];
  }
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::CropOp op) {
  if (!in.checkRank(op.getInput(), 4) || !in.checkRank(op.getOperands().back(), 4))
    return;
  Shape input = in.shape(op.getInput());
  Shape shape = input;
  for (size_t axis : {2, 3})
    shape[axis] = op.getLike() ? in.shape(op.getLike())[axis] : op.getSize()[axis - 2];
  std::string message =
      fmt::format("cannot crop the shape {} to {}", nn::str(input), nn::str(shape));
  for (size_t axis : {2, 3})
    in.require(input[axis] - shape[axis] - (op.getCenter() ? 0 : op.getOffset()[axis - 2]),
               message);
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::SplitOp op) {
  Shape input = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(mx::axisFor(op, input.size()), input.size());
  if (!axis)
    return;
  const Expr &extent = input[*axis];
  auto count = int64_t(op.getPieces().size());
  std::string message = fmt::format("cannot split axis {} of the shape {} into {} pieces{}", *axis,
                                    nn::str(input), count, op.getSqueeze() ? " of extent 1" : "");
  if (op.getSqueeze())
    in.equate(extent, count, message);
  else if (op.getStarts())
    in.require(extent - op.getStarts()->back(), message);
  else if (!op.getUneven())
    in.divide(extent, count, message);

  for (auto [number, piece] : llvm::enumerate(op.getPieces())) {
    Shape shape = input;
    shape[*axis] = op.getPiece(int64_t(number), op.getSqueeze() ? count : extent).size();
    if (op.getSqueeze()) {
      in.equate(shape[*axis], 1, message);
      if (shape.size() > 1)
        shape.erase(shape.begin() + *axis);
    }
    in.define(piece, shape, in.element(op.getInput()));
  }
}

void infer(Inference &in, mx::ConcatOp op) {
  Value first = op.getParts().front();
  Shape shape = in.shape(first);
  std::optional<size_t> axis = in.checkAxis(mx::axisFor(op, shape.size()), shape.size());
  if (!axis)
    return;
  for (Value part : op.getParts().drop_front()) {
    Shape own = in.shape(part);
    std::string message = fmt::format("cannot join the shapes {} and {} along axis {}",
                                      in.describe(first), nn::str(own), *axis);
    if (own.size() != shape.size())
      return in.fail(message);
    for (auto [at, total, extent] : llvm::enumerate(shape, own))
      total = at == *axis ? total + extent : in.equate(total, extent, message);
  }
  in.define(op, shape, in.commonElement(op.getParts()));
}

void infer(Inference &in, mx::InsertOp op) {
  Shape shape = in.shape(op.getInput());
  Shape values = in.shape(op.getValues());
  Shape positions = in.shape(op.getPositions());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis || !in.checkRank(op.getPositions(), 0, 1) ||
      !in.checkRank(op.getValues(), 0, shape.size()))
    return;
  size_t along = positions.empty() ? 0 : *axis;
  size_t missing = shape.size() - values.size();
  Expr count = nn::product(positions);
  if (count == 1 && along >= missing)
    count = values[along - missing];
  Shape target = shape;
  target.erase(target.begin() + *axis);
  target.insert(target.begin() + along, count);
  in.stretch(op.getValues(), ArrayRef(target).drop_front(missing),
             fmt::format("cannot insert values of shape {} along axis {} of the shape {}",
                         nn::str(values), *axis, nn::str(shape)));
  shape[*axis] += count;
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::PadOp op) {
  ArrayRef<int64_t> width = op.getWidth();
  if (!in.checkRank(op.getInput(), width.size() / 2))
    return;
  Shape shape = in.shape(op.getInput());
  std::string message = fmt::format("an input of shape {} is too small for a border of ({})",
                                    nn::str(shape), fmt::join(width, ", "));
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    int64_t widest = std::max(width[2 * axis], width[2 * axis + 1]);
    if (op.getMode() != mx::PadMode::Constant && widest > 0)
      in.require(extent - 1 - (op.getMode() == mx::PadMode::Edge || op.getNumpy() ? 0 : widest),
                 message);
    extent += width[2 * axis] + width[2 * axis + 1];
  }
  in.define(op, shape, in.element(op.getInput()));
}

} // namespace remx::shapes
