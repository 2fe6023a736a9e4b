// Imports the operators on boxes and anchors.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using Reals = SmallVector<double, 4>;

bool isCenter(Call &call, StringRef key, const char *otherwise = "corner") {
  return call.choice<bool>(key, {{"corner", false}, {"center", true}}, otherwise);
}

/// A tuple that MXNet keeps in 32 bits.
Reals singles(Call &call, StringRef key, const Reals &otherwise) {
  return llvm::map_to_vector<4>(call.has(key) ? call.reals(key, 0) : otherwise,
                                [](double x) -> double { return float(x); });
}

Reals variances(Call &call) { return singles(call, "variances", {0.1, 0.1, 0.2, 0.2}); }

Value clipIfAsked(Call &call, Value boxes, bool otherwise) {
  if (!call.flag("clip", otherwise))
    return boxes;
  return call.make<mx::UnaryOp>(mx::UnaryKind::Clip, boxes, Reals{0, 1});
}

template <typename Op, typename... Args>
Outputs makeSeveral(Call &call, size_t count, Args &&...args) {
  return {call.builder.create<Op>(call.unknowns(count), std::forward<Args>(args)...)->getResults()};
}

Value boxNms(Call &call) {
  return call.make<mx::BoxNmsOp>(
      call.input(), call.single("overlap_thresh", 0.5), call.single("valid_thresh", 0),
      call.integer("topk", -1), call.integer("coord_start", 2), call.integer("score_index", 1),
      call.integer("id_index", -1), call.integer("background_id", -1), call.flag("force_suppress"),
      isCenter(call, "in_format"), isCenter(call, "out_format"));
}

Value boxIou(Call &call) {
  return call.make<mx::BoxIouOp>(call.input(), call.input(1), isCenter(call, "format"));
}

Value boxDecode(Call &call) {
  Reals scales;
  for (const char *key : {"std0", "std1", "std2", "std3"})
    scales.push_back(call.single(key, 1));
  return call.make<mx::BoxDecodeOp>(call.input(), call.input(1), scales, call.single("clip", -1),
                                    isCenter(call, "format", "center"));
}

Outputs boxEncode(Call &call) {
  return makeSeveral<mx::BoxEncodeOp>(call, 2, call.input(), call.input(1), call.input(2),
                                      call.input(3), call.input(4), call.input(5));
}

Outputs matching(Call &call) {
  return makeSeveral<mx::MatchingOp>(call, 2, call.input(), call.single("threshold"),
                                     call.integer("topk", -1), call.flag("is_ascend"));
}

Value multiBoxPrior(Call &call) {
  Value anchors = call.make<mx::MultiBoxPriorOp>(
      call.input(), singles(call, "sizes", {1}), singles(call, "ratios", {1}),
      singles(call, "steps", {-1, -1}), singles(call, "offsets", {0.5, 0.5}));
  return clipIfAsked(call, anchors, false);
}

Value multiBoxDetection(Call &call) {
  // MXNet takes class 0 for the background whatever this says.
  call.ignore({"background_id"});
  Value offsets = call.reshape(call.input(1), {mx::Copy, mx::Infer, 4});
  Value boxes = call.make<mx::BoxDecodeOp>(offsets, call.input(2), variances(call), /*limit=*/0.0);
  return call.make<mx::MultiBoxDetectionOp>(
      call.input(), clipIfAsked(call, boxes, true), call.single("threshold", 0.01),
      call.single("nms_threshold", 0.5), call.integer("nms_topk", -1), call.flag("force_suppress"));
}

Outputs multiBoxTarget(Call &call) {
  // MXNet's CPU code never reads it.
  call.ignore({"minimum_negative_samples"});
  return makeSeveral<mx::MultiBoxTargetOp>(
      call, 3, call.input(), call.input(1), call.input(2), call.single("overlap_threshold", 0.5),
      call.single("ignore_label", -1), call.single("negative_mining_ratio", -1),
      call.single("negative_mining_thresh", 0.5), variances(call));
}

std::vector<std::string> targetOutputs(const Node &) {
  return {"loc_target", "loc_mask", "cls_target"};
}

Outputs proposal(Call &call) {
  // It only decides whether the second output is visible.
  call.flag("output_score");
  return makeSeveral<mx::ProposalOp>(
      call, 2, call.input(), call.input(1), call.input(2), call.integer("rpn_pre_nms_top_n", 6000),
      call.integer("rpn_post_nms_top_n", 300), call.single("threshold", 0.7),
      call.integer("rpn_min_size", 16), singles(call, "scales", {4, 8, 16, 32}),
      singles(call, "ratios", {0.5, 1, 2}), call.integer("feature_stride", 16),
      call.flag("iou_loss"));
}

std::vector<std::string> proposalOutputs(const Node &node) {
  if (parseFlag(node.find("output_score").value_or("")).value_or(false))
    return {"output", "score"};
  return {"output"};
}

template <size_t Count>
std::vector<std::string> numbered(const Node &) {
  return numberedOutputs(Count);
}

} // namespace

std::vector<Operator> detectionOperators() {
  return {
      {"_contrib_box_nms _contrib_box_non_maximum_suppression _npx_box_nms",
       boxNms,
       {},
       numbered<1>},
      {"_contrib_box_iou _npx_box_iou", boxIou},
      {"_contrib_box_decode _npx_box_decode", boxDecode},
      {"_contrib_box_encode _npx_box_encode", boxEncode, {}, numbered<2>},
      {"_contrib_bipartite_matching _npx_bipartite_matching", matching, {}, numbered<2>},
      {"_contrib_MultiBoxPrior MultiBoxPrior _npx_multibox_prior", multiBoxPrior},
      {"_contrib_MultiBoxDetection MultiBoxDetection _npx_multibox_detection", multiBoxDetection},
      {"_contrib_MultiBoxTarget MultiBoxTarget _npx_multibox_target",
       multiBoxTarget,
       {},
       targetOutputs},
      {"_contrib_Proposal Proposal _contrib_MultiProposal", proposal, {}, proposalOutputs},
  };
}

} // namespace remx::mxnet
