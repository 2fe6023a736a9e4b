// The checks on the attributes of the operators on coordinates, boxes, regions and grids.
#include "dialects/mx/Checks.h"

using namespace mlir;

namespace remx::mx {
namespace {

bool allPositive(ArrayRef<double> values) {
  return !values.empty() && llvm::all_of(values, [](double x) { return x > 0; });
}

Checks checkVariances(Operation *op, ArrayRef<double> variances) {
  return Checks(op).that(variances.size() == 4, "attribute 'variances' must hold 4 values");
}

} // namespace

LogicalResult ScatterOp::verify() {
  ArrayRef<int64_t> shape = getShape().value_or(ArrayRef<int64_t>());
  return Checks(*this)
      .that(bool(getBase()) != getShape().has_value(), "needs either a base or a shape")
      .tuple("shape", shape, shape.size(), 1);
}

LogicalResult RavelOp::verify() {
  ArrayRef<int64_t> shape = getShape();
  return Checks(*this).that(
      !shape.empty() && llvm::all_of(shape.drop_front(), [](int64_t x) { return x > 0; }),
      "attribute 'shape' must hold one or more extents, all but the first positive");
}

LogicalResult SliceAssignOp::verify() {
  return Checks(*this).that(getStep() != 0, "attribute 'step' must not hold 0");
}

LogicalResult BoxNmsOp::verify() {
  auto isInBox = [&](int64_t at) { return at >= getBoxColumn() && at < getBoxColumn() + 4; };
  return Checks(*this).that(
      getBoxColumn() >= 0 && getScoreColumn() >= 0 && !isInBox(getScoreColumn()) &&
          !isInBox(getClassColumn()) && getClassColumn() != getScoreColumn(),
      "attributes 'coord_start', 'score_index' and 'id_index' must name separate columns");
}

LogicalResult BoxDecodeOp::verify() { return checkVariances(*this, getScales()); }
LogicalResult MultiBoxTargetOp::verify() { return checkVariances(*this, getVariances()); }

LogicalResult MultiBoxPriorOp::verify() {
  return Checks(*this)
      .that(!getSizes().empty() && allPositive(getRatios()),
            "attributes 'sizes' and 'ratios' must hold one or more positive values")
      .that(getSteps().size() == 2 && getOffsets().size() == 2,
            "attributes 'steps' and 'offsets' must hold 2 values");
}

LogicalResult ProposalOp::verify() {
  return Checks(*this)
      .positive("rpn_post_nms_top_n", getCount())
      .positive("feature_stride", getStride())
      .that(allPositive(getScales()) && allPositive(getRatios()),
            "attributes 'scales' and 'ratios' must hold one or more positive values");
}

LogicalResult RoiPoolOp::verify() {
  ArrayRef<int64_t> groups = getGroups();
  bool deformed = getKind() == RegionPooling::Deformed;
  Checks checks = Checks(*this).tuple("pooled_size", getSize(), 2, 1);
  if (groups != getSize())
    checks.tuple("group_size", groups, 2, 1);
  if (failed(checks))
    return failure();
  bool fitsKind = deformed || getKind() == RegionPooling::Mean
                      ? groups[0] == groups[1]
                      : groups == getSize() || (groups[0] == 1 && groups[1] == 1);
  if (deformed)
    checks.positive("sample_per_part", getSamples());
  return checks.that(fitsKind, "cannot form these groups of bins")
      .that(deformed || !getOffsets(), "takes offsets only if it is deformed")
      .positive("output_dim", getChannels().value_or(1))
      .positive("part_size", getParts());
}

LogicalResult MaskTargetOp::verify() {
  return Checks(*this).positive("num_classes", getClassCount()).tuple("mask_size", getSize(), 2, 1);
}

LogicalResult GridOp::verify() {
  return getSize() ? Checks(*this).tuple("target_shape", *getSize(), 2, 1) : success();
}

LogicalResult DeformOp::verify() {
  if (getKernel().size() != 2)
    return Checks(*this).tuple("kernel", getKernel(), 2, 1);
  return Checks(*this)
      .window(getKernel(), getStride(), getPad())
      .tuple("dilate", getDilate(), 2, 1)
      .positive("num_deformable_group", getGroups());
}

LogicalResult CorrelationOp::verify() {
  return Checks(*this)
      .that(getKernel() % 2 == 1, "attribute 'kernel_size' must be odd and positive")
      .that(getReach() >= 0, "attribute 'max_displacement' must not be negative")
      .positive("stride1", getStride())
      .positive("stride2", getStep());
}

} // namespace remx::mx
