// Imports the operators that cut tensors apart, join them, or add a border.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value slice(Call &call) {
  auto begins = call.bounds("begin");
  auto ends = call.bounds("end");
  auto steps = call.bounds("step");
  if (steps.empty())
    steps.resize(begins.size());
  if (ends.size() != begins.size() || steps.size() != begins.size())
    call.refuse("attributes 'begin', 'end' and 'step' must be equally long");
  auto bound = [&](std::optional<int64_t> value) {
    return value ? call.builder.getI64IntegerAttr(*value) : nullptr;
  };
  Value result = call.input();
  for (auto [axis, begin, end, step] :
       llvm::zip(llvm::seq(std::ssize(begins)), begins, ends, steps))
    if (begin.value_or(0) != 0 || end || step.value_or(1) != 1)
      result = call.make<mx::SliceOp>(result, axis, bound(begin), bound(end), step.value_or(1));
  return result;
}

Value sliceAxis(Call &call) {
  return call.slice(call.input(), call.integer("axis"), call.integer("begin"),
                    call.has("end") ? std::optional(call.integer("end")) : std::nullopt);
}

Value sliceLike(Call &call) {
  return call.make<mx::SliceLikeOp>(call.input(), call.input(1), call.tuple("axes", Ints()));
}

Value crop(Call &call) {
  return call.make<mx::CropOp>(call.input(), call.inputIf(call.node.inputs.size() > 1, 1),
                               call.tupleOr("h_w", 2, 0), call.tupleOr("offset", 2, 0),
                               call.flag("center_crop"));
}

Outputs splitInto(Call &call, int64_t pieces, DenseI64ArrayAttr starts, bool uneven) {
  if (pieces > mostOutputs)
    call.refuse(fmt::format("cannot have more than {} outputs", mostOutputs));
  return {call.builder
              .create<mx::SplitOp>(call.unknowns(std::clamp<int64_t>(pieces, 0, mostOutputs)),
                                   call.input(), call.integer("axis", 1), starts, uneven,
                                   call.flag("squeeze_axis"))
              .getPieces()};
}

Outputs split(Call &call) { return splitInto(call, call.integer("num_outputs"), nullptr, false); }

Outputs splitV2(Call &call) {
  Ints starts = call.tuple("indices", Ints());
  if (int64_t sections = call.integer("sections", 0); sections > 0)
    return splitInto(call, sections, nullptr, true);
  return splitInto(call, std::ssize(starts), call.builder.getDenseI64ArrayAttr(starts), false);
}

size_t countIn(const Node &node, StringRef key) {
  return std::max<int64_t>(parseInteger(node.find(key).value_or("")).value_or(0), 0);
}

std::vector<std::string> splitOutputs(const Node &node) {
  return numberedOutputs(countIn(node, "num_outputs"));
}

std::vector<std::string> splitV2Outputs(const Node &node) {
  size_t count = countIn(node, "sections");
  if (count == 0)
    count = splitTuple(node.find("indices").value_or("")).size();
  return unnamedOutputs(count);
}

Value concat(Call &call) {
  SmallVector<Value> parts = call.inputs();
  // The NumPy operator of MXNet 1.x has `axis`, by default 0. `None` flattens.
  StringRef key = call.node.find("axis") ? "axis" : "dim";
  if (call.has(key) || !call.node.find(key))
    return call.make<mx::ConcatOp>(parts,
                                   call.integer(key, call.node.op == "_npi_concatenate" ? 0 : 1));
  for (Value &part : parts)
    part = call.reshape(part, {mx::Infer});
  return call.make<mx::ConcatOp>(parts, 0);
}

Value stack(Call &call) {
  int64_t axis = call.integer("axis", 0);
  auto expand = [&](Value part) { return call.make<mx::ExpandDimsOp>(part, axis); };
  return call.make<mx::ConcatOp>(llvm::map_to_vector(call.inputs(), expand), axis);
}

Value pad(Call &call) {
  using enum mx::PadMode;
  auto mode = call.choice<mx::PadMode>(
      "mode", {{"constant", Constant}, {"edge", Edge}, {"reflect", Reflect}});
  return call.make<mx::PadOp>(mode, call.input(), call.tuple("pad_width"),
                              call.real("constant_value", 0));
}

} // namespace

std::vector<Operator> slicingOperators() {
  return {
      {"slice crop _npx_slice _npi_slice", slice},
      {"slice_axis", sliceAxis},
      {"slice_like _npx_slice_like", sliceLike},
      {"Crop", crop},
      {"SliceChannel split _npx_slice_channel", split, {}, splitOutputs},
      {"_split_v2 _npi_split _npi_array_split", splitV2, {}, splitV2Outputs},
      {"Concat concat _npi_concatenate _rnn_param_concat _npi_rnn_param_concat", concat},
      {"stack _npi_stack", stack},
      {"Pad pad _npx_pad", pad, {Slot::Through}},
  };
}

} // namespace remx::mxnet
