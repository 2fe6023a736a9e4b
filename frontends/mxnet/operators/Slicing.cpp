// Imports the operators that cut tensors apart, join them, or add a border.
#include "frontends/mxnet/Tensor.h"

#include <variant>

using namespace mlir;

namespace remx::mxnet {
namespace {

/// One slice for each axis that is cut, each of the result of the one before.
SmallVector<mx::SliceOp> sliceAxes(Call &call) {
  auto begins = call.bounds("begin");
  auto ends = call.bounds("end");
  auto steps = call.bounds("step");
  if (steps.empty())
    steps.resize(begins.size());
  if (ends.size() != begins.size() || steps.size() != begins.size())
    call.refuse("attributes 'begin', 'end' and 'step' must be equally long");
  Tensor result = Tensor::input(call);
  SmallVector<mx::SliceOp> slices;
  for (auto [axis, begin, end, step] :
       llvm::zip(llvm::seq(std::ssize(begins)), begins, ends, steps))
    if (begin.value_or(0) != 0 || end || step.value_or(1) != 1) {
      result = result.slice(axis, begin, end, step.value_or(1));
      slices.push_back(Value(result).getDefiningOp<mx::SliceOp>());
    }
  return slices;
}

Value slice(Call &call) {
  SmallVector<mx::SliceOp> slices = sliceAxes(call);
  return slices.empty() ? call.input() : slices.back().getResult();
}

/// Puts the innermost slice back into the one that it was cut from, and so on outwards.
ImportFn assignSlice(bool isScalar) {
  return [=](Call &call) {
    SmallVector<mx::SliceOp> slices = sliceAxes(call);
    if (slices.empty())
      slices.push_back(call.slice(call.input(), 0, 0, std::nullopt).getDefiningOp<mx::SliceOp>());
    Value values =
        isScalar ? call.make<mx::FillLikeOp>(slices.back(), call.real("scalar", 0)) : call.input(1);
    for (mx::SliceOp part : llvm::reverse(slices))
      values = call.make<mx::SliceAssignOp>(part.getInput(), values, part.getAxis(),
                                            part.getBeginAttr(), part.getEndAttr(), part.getStep());
    return values;
  };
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
  // MXNet 2.0 writes an axis for hsplit that it does not use.
  bool horizontal = call.node.op == "_npi_hsplit";
  int64_t axis = call.integer("axis", 1);
  return {call.builder
              .create<mx::SplitOp>(call.unknowns(std::clamp<int64_t>(pieces, 0, mostOutputs)),
                                   call.input(), horizontal ? 1 : axis, starts, uneven,
                                   call.flag("squeeze_axis"), horizontal)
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

/// Joins along `axis`, once each part has the rank that `kind` gives it.
ImportFn stackAs(mx::Arrangement kind, int64_t axis) {
  return [=](Call &call) {
    call.ignore({"dim"});
    auto arrange = [&](Value part) -> Value { return Tensor(call, part).arrange(kind); };
    return call.make<mx::ConcatOp>(llvm::map_to_vector(call.inputs(), arrange), axis,
                                   /*horizontal=*/true);
  };
}

/// Those that the attributes `start`, `stop` and `step` select on an axis.
Tensor slicedPositions(Call &call, const Tensor &input, int64_t axis) {
  auto bound = [&](StringRef key) {
    return call.has(key) ? std::optional(call.integer(key)) : std::nullopt;
  };
  return input.positions(axis).slice(0, bound("start"), bound("stop"), call.integer("step"));
}

Value deleteSlices(Call &call) {
  Tensor input = inputAlongAxis(call);
  int64_t axis = call.integer("axis", 0);
  call.ignore({"start", "stop", "int_ind"});
  Tensor all = input.positions(axis);
  Tensor deleted = call.has("step")      ? slicedPositions(call, input, axis)
                   : call.has("int_ind") ? all.at(0, call.integer("int_ind"))
                                         : Tensor::input(call, 1).flatten();
  return input.apply<mx::BooleanMaskOp>(deleted.apply<mx::TallyOp>(all, Value()) == 0, axis);
}

Value insertSlices(Call &call) {
  Tensor input = inputAlongAxis(call);
  int64_t axis = call.integer("axis", 0);
  call.ignore({"start", "stop", "step", "int_ind"});
  bool isNumber = call.has("val");
  Tensor values = isNumber ? Tensor::fill(call, call.real("val"), call.builder.getF64Type())
                           : Tensor::input(call, 1);
  if (call.node.op == "_npi_insert_slice")
    return input.apply<mx::InsertOp>(values, slicedPositions(call, input, axis), axis);
  Tensor positions =
      call.node.op == "_npi_insert_scalar"
          ? Tensor::fill(call, double(call.integer("int_ind")), call.builder.getI64Type())
          : Tensor::input(call, isNumber ? 1 : 2).asInt64();
  positions = positions.unless(positions.map(mx::UnaryKind::Abs) > input.extent(axis),
                               "a position to insert at is out of range");
  return input.apply<mx::InsertOp>(values, positions, axis);
}

/// The numbers of a tuple of tuples, in order.
Ints padWidths(Call &call) {
  call.ignore({"pad_width"});
  std::string text = call.node.find("pad_width").value_or("None").str();
  std::ranges::replace_if(text, [](char c) { return StringRef("()[],").contains(c); }, ' ');
  SmallVector<StringRef> words;
  StringRef(text).split(words, ' ', -1, /*KeepEmpty=*/false);
  Ints widths =
      llvm::map_to_vector<4>(words, [](StringRef word) { return parseInteger(word).value_or(-1); });
  call.demand("pad_width", widths.size() % 2 == 0 &&
                               llvm::all_of(widths, [](int64_t width) { return width >= 0; }));
  return widths;
}

/// Axis by axis, so that corners are extremes of the borders before them.
Value padWithExtremes(Call &call, mx::ReduceKind kind, const Ints &widths) {
  // A border of nothing checks the rank.
  Tensor result(call,
                call.make<mx::PadOp>(mx::PadMode::Edge, call.input(), Ints(widths.size(), 0), 0.0));
  for (int64_t axis = 0; axis < std::ssize(widths) / 2; ++axis) {
    Tensor extremes = result.reduce(kind, {axis}, /*keepdims=*/true);
    auto border = [&](int64_t side) {
      return extremes.apply<mx::RepeatOp>(widths[2 * axis + side], axis);
    };
    result = Tensor::concat({border(0), result, border(1)}, axis);
  }
  return result;
}

Value numpyPad(Call &call) {
  using enum mx::PadMode;
  using Mode = std::variant<mx::PadMode, mx::ReduceKind>;
  auto mode = call.choice<Mode>("mode",
                                {{"constant", Constant},
                                 {"edge", Edge},
                                 {"reflect", Reflect},
                                 {"symmetric", Symmetric},
                                 {"maximum", mx::ReduceKind::Max},
                                 {"minimum", mx::ReduceKind::Min}},
                                "constant");
  call.choice<bool>("reflect_type", {{"even", true}}, "even");
  double value = call.real("constant_value", call.real("constant_values", 0));
  if (const auto *kind = std::get_if<mx::ReduceKind>(&mode))
    return padWithExtremes(call, *kind, padWidths(call));
  return call.make<mx::PadOp>(std::get<mx::PadMode>(mode), call.input(), padWidths(call), value,
                              /*numpy=*/true);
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
      {"_slice_assign _crop_assign _npi_slice_assign", assignSlice(/*isScalar=*/false)},
      {"_slice_assign_scalar _crop_assign_scalar _npi_slice_assign_scalar",
       assignSlice(/*isScalar=*/true)},
      {"slice_axis", sliceAxis},
      {"slice_like _npx_slice_like", sliceLike},
      {"Crop", crop},
      {"SliceChannel split _npx_slice_channel", split, {}, splitOutputs},
      {"_split_v2 _npi_split _npi_array_split _npi_hsplit _npi_dsplit",
       splitV2,
       {},
       splitV2Outputs},
      {"Concat concat _npi_concatenate _rnn_param_concat _npi_rnn_param_concat", concat},
      {"stack _npi_stack", stack},
      {"Pad pad _npx_pad", pad, {Slot::Through}},
      {"_npi_pad", numpyPad},
      {"_npi_hstack", stackAs(mx::Arrangement::Vector, 1)},
      {"_npi_vstack", stackAs(mx::Arrangement::Matrix, 0)},
      {"_npi_dstack", stackAs(mx::Arrangement::Volume, 2)},
      {"_npi_column_stack", stackAs(mx::Arrangement::Column, 1)},
      {"_npi_delete", deleteSlices},
      {"_npi_insert_scalar _npi_insert_slice _npi_insert_tensor", insertSlices},
  };
}

} // namespace remx::mxnet
