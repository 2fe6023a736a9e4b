// Shape rules for pooling over regions of interest.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {

void infer(Inference &in, mx::RoiPoolOp op) {
  std::optional<Shape> input = in.checkImages(op.getInput());
  if (!input || !in.checkRank(op.getRois(), 2))
    return;
  Expr count = in.shape(op.getRois())[0];
  in.expectRole(op.getRois(), {count, op.getKind() == mx::RegionPooling::Rotated ? 6 : 5},
                "list of regions");

  int64_t groups = op.getGroups()[0] * op.getGroups()[1];
  std::string message = fmt::format(
      "cannot share the channels of shape {} between {} groups of bins", nn::str(*input), groups);
  Expr channels = op.getChannels() ? *op.getChannels() : in.divide((*input)[1], groups, message);
  if (op.getChannels())
    in.require(nn::floorDiv((*input)[1], groups) - channels, message);

  if (op.getOffsets() && in.checkRank(op.getOffsets(), 4)) {
    Expr planes = in.shape(op.getOffsets())[1];
    message = fmt::format("offsets of shape {} do not share {} channels between classes",
                          in.describe(op.getOffsets()), channels.str());
    in.divide(channels, in.divide(planes, 2, message), message);
    in.expectRole(op.getOffsets(), {count, planes, op.getParts(), op.getParts()}, "trans");
  }
  in.define(op, {count, channels, op.getSize()[0], op.getSize()[1]},
            in.commonElement(op.getOperands()));
}

void infer(Inference &in, mx::MaskTargetOp op) {
  std::optional<Shape> masks = in.checkImages(op.getMasks());
  if (!masks || !in.checkRank(op.getBoxes(), 3))
    return;
  Shape regions{masks->front(), in.shape(op.getBoxes())[1]};
  in.expectRole(op.getBoxes(), {regions[0], regions[1], 4}, "list of regions");
  in.expectRole(op.getMatches(), regions, "list of matches");
  in.expectRole(op.getClasses(), regions, "list of classes");
  regions.append({op.getClassCount(), op.getSize()[0], op.getSize()[1]});
  for (Value result : op.getResults())
    in.define(result, regions, in.commonElement(op.getOperands()));
}

} // namespace remx::shapes
