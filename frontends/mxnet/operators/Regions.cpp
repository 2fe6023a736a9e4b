// Imports pooling over regions of interest.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using enum mx::RegionPooling;

Value pool(Call &call, mx::RegionPooling kind, int64_t samples, bool byPosition = false) {
  Ints size = call.tuple("pooled_size");
  return call.make<mx::RoiPoolOp>(kind, call.input(), call.input(1), /*offsets=*/Value(), size,
                                  call.single("spatial_scale"), byPosition ? size : Ints{1, 1},
                                  samples, /*channels=*/IntegerAttr());
}

Value roiPooling(Call &call) { return pool(call, Max, /*samples=*/0); }

Value roiAlign(Call &call) {
  return pool(call, call.flag("aligned") ? Centered : Sampled, call.integer("sample_ratio", -1),
              call.flag("position_sensitive"));
}

Value rotatedRoiAlign(Call &call) {
  return pool(call, Rotated, call.integer("sampling_ratio", -1));
}

/// For an attribute where 0 stands for the pooled size.
int64_t sideOf(Call &call, StringRef key) {
  int64_t side = call.integer(key, 0);
  return side == 0 ? call.integer("pooled_size") : side;
}

Value positionSensitive(Call &call) {
  return call.make<mx::RoiPoolOp>(
      Mean, call.input(), call.input(1), /*offsets=*/Value(), Ints(2, call.integer("pooled_size")),
      call.single("spatial_scale"), Ints(2, sideOf(call, "group_size")),
      /*samples=*/0, call.builder.getI64IntegerAttr(call.integer("output_dim")));
}

Value deformable(Call &call) {
  return call.make<mx::RoiPoolOp>(
      Deformed, call.input(), call.input(1), call.inputIf(!call.flag("no_trans"), 2),
      Ints(2, call.integer("pooled_size")), call.single("spatial_scale"),
      Ints(2, call.integer("group_size")), call.integer("sample_per_part", 1),
      call.builder.getI64IntegerAttr(call.integer("output_dim")), sideOf(call, "part_size"),
      call.single("trans_std", 0));
}

Outputs maskTarget(Call &call) {
  // It repeats an extent of the inputs.
  call.ignore({"num_rois"});
  auto op = call.builder.create<mx::MaskTargetOp>(
      call.unknowns(2), call.input(), call.input(1), call.input(2), call.input(3),
      call.integer("num_classes"), call.tuple("mask_size"), call.integer("sample_ratio", 2),
      call.flag("aligned"));
  return {op.getResults()};
}

} // namespace

std::vector<Operator> regionOperators() {
  return {
      {"ROIPooling _npx_roi_pooling", roiPooling},
      {"_contrib_ROIAlign", roiAlign},
      {"_contrib_RROIAlign", rotatedRoiAlign},
      {"_contrib_PSROIPooling", positionSensitive},
      {"_contrib_DeformablePSROIPooling", deformable},
      {"_contrib_mrcnn_mask_target",
       maskTarget,
       {},
       [](const Node &) { return numberedOutputs(2); }},
  };
}

} // namespace remx::mxnet
