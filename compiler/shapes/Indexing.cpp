// Shape rules for the operators that read at positions given by data.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// Clamping keeps an index in range only if there is a position to clamp to.
void requirePositions(Inference &in, const Expr &extent) {
  in.require(extent - 1, "cannot read from an empty axis");
}

} // namespace

void infer(Inference &in, mx::TakeOp op) {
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
  Shape shape(ArrayRef(indices).drop_front());
  llvm::append_range(shape, ArrayRef(input).drop_front(*depth));
  in.define(op, shape.empty() ? Shape{1} : shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::OneHotOp op) {
  Shape shape = in.shape(op.getIndices());
  shape.emplace_back(op.getDepth());
  in.define(op, shape, op.getDtype());
}

void infer(Inference &in, mx::BooleanMaskOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size());
  if (!axis)
    return;
  in.expectRole(op.getMask(), {shape[*axis]}, "mask");
  shape[*axis] = in.dataDependentExtent(shape[*axis]);
  in.define(op, shape, in.element(op.getInput()));
}

} // namespace remx::shapes
