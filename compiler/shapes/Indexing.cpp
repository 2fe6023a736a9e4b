// Shape rules for the operators that read at positions given by data.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// Clamping keeps an index in range only if there is a position to clamp to.
void requirePositions(Inference &in, const Expr &extent) {
  in.require(extent - 1, "cannot read from an empty axis");
}

void defineMasked(Inference &in, Value result, Value input, Value mask, int64_t given) {
  Shape shape = in.shape(input);
  std::optional<size_t> axis = in.checkAxis(given, shape.size());
  if (!axis)
    return;
  in.expectRole(mask, {shape[*axis]}, "mask");
  shape[*axis] = in.dataDependentExtent(shape[*axis]);
  in.define(result, shape, in.element(input));
}

} // namespace

void infer(Inference &in, mx::TakeOp op) {
  if (op.getMasks() && in.element(op.getIndices()).isInteger(1))
    return defineMasked(in, op, op.getInput(), op.getIndices(), op.getAxis());
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  requirePositions(in, shape[*axis]);
  Shape indices = in.shape(op.getIndices());
  shape.insert(shape.erase(shape.begin() + *axis), indices.begin(), indices.end());
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::EmbeddingOp op) {
  requirePositions(in, op.getRows());
  in.expectRole(op.getTable(), {op.getRows(), op.getColumns()}, "weight");
  Shape shape = in.shape(op.getIndices());
  shape.emplace_back(op.getColumns());
  in.define(op, shape, in.element(op.getTable()));
}

void infer(Inference &in, mx::PickOp op) {
  Shape kept = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), kept.size());
  if (!axis)
    return;
  requirePositions(in, std::exchange(kept[*axis], 1));
  Shape dropped = kept;
  if (dropped.size() > 1)
    dropped.erase(dropped.begin() + *axis);
  in.expectRole(op.getIndices(), in.shape(op.getIndices()).size() == kept.size() ? kept : dropped,
                "list of indices");
  in.define(op, op.getKeepdims() ? kept : dropped, in.element(op.getInput()));
}

void infer(Inference &in, mx::GatherNdOp op) {
  if (!in.checkRank(op.getIndices(), 1, Inference::anyRank))
    return;
  Shape input = in.shape(op.getInput());
  Shape indices = in.shape(op.getIndices());
  std::optional<int64_t> depth = indices.front().asConstant();
  if (!depth || *depth > std::ssize(input))
    return in.fail(
        fmt::format("indices of shape {} do not hold coordinates for an input of shape {}",
                    nn::str(indices), nn::str(input)));
  for (const Expr &extent : ArrayRef(input).take_front(*depth))
    requirePositions(in, extent);
  auto shape = Shape(ArrayRef(indices).drop_front());
  llvm::append_range(shape, ArrayRef(input).drop_front(*depth));
  in.define(op, shape.empty() ? Shape{1} : shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::OneHotOp op) {
  Shape shape = in.shape(op.getIndices());
  shape.emplace_back(op.getDepth());
  in.define(op, shape, op.getDtype());
}

void infer(Inference &in, mx::BooleanMaskOp op) {
  defineMasked(in, op, op.getInput(), op.getMask(), op.getAxis());
}

void infer(Inference &in, mx::MaskAssignOp op) {
  Shape input = in.shape(op.getInput());
  Shape values = in.shape(op.getValues());
  int64_t first = op.getAxis();
  int64_t last = first + std::ssize(in.shape(op.getMask()));
  std::string message = fmt::format(
      "cannot assign values of shape {} to the shape {} by a mask of shape {} at axis {}",
      nn::str(values), nn::str(input), in.describe(op.getMask()), first);
  if (first < 0 || last > std::ssize(input))
    return in.fail(message);
  Shape masked(input.begin() + first, input.begin() + last);
  in.expect(op.getMask(), masked, message);
  in.expect(op.getCounts(), {nn::product(masked)}, message);

  Shape target = input;
  target.insert(target.erase(target.begin() + first, target.begin() + last), 1);
  if (values.size() > target.size())
    return in.fail(message);
  if (values.size() >= target.size() - first)
    target[first] = values[values.size() - (target.size() - first)];
  requirePositions(in, target[first]);
  in.stretch(op.getValues(), ArrayRef(target).take_back(values.size()), message);
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::CoordinatesOp op) {
  Shape shape = in.shape(op.getInput());
  int64_t rank = std::ssize(shape);
  if (op.getKind() == mx::CoordinateKind::All) {
    shape.emplace_back(rank);
  } else if (op.getKind() == mx::CoordinateKind::Nonzero) {
    shape = Shape{in.dataDependentExtent(nn::product(shape)), std::max<int64_t>(rank, 1)};
  } else if (in.checkRank(op.getInput(), 2, Inference::anyRank)) {
    in.expect(op.getInput(), Shape(rank, shape[0]),
              fmt::format("needs equal extents, not {}", nn::str(shape)));
    shape = Shape{rank, shape[0]};
  }
  in.define(op, shape, Builder(op).getI64Type());
}

void infer(Inference &in, mx::CheckOp op) {
  in.require(-nn::product(in.shape(op.getFaults())), op.getMessage().str());
  in.defineLike(op, op.getInput());
}

} // namespace remx::shapes
