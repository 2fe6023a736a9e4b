// Imports the operators that rearrange or repeat the elements of one tensor.
#include "frontends/mxnet/Tensor.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value reshape(Call &call) {
  Ints codes = call.tuple("shape", Ints());
  Ints target = call.tuple("target_shape", Ints());
  bool keepsFirst = call.flag("keep_highest");
  bool reverse = call.flag("reverse");
  call.demand("shape",
              !llvm::is_contained(codes, mx::Drop) && !llvm::is_contained(codes, mx::Empty));
  if (!codes.empty())
    return call.make<mx::ReshapeOp>(call.input(), codes, reverse);
  if (target.empty()) {
    call.refuse("needs attribute 'shape' or 'target_shape'");
    return call.input();
  }
  std::ranges::replace(target, 0, mx::Infer);
  if (keepsFirst)
    target.front() = mx::Copy;
  return call.reshape(call.input(), target);
}

/// `codes[k]` is what the operator means by -1 - k.
Value reshapeByCodes(Call &call, ArrayRef<mx::ReshapeCode> codes) {
  Ints shape = call.tuple("newshape");
  call.demand("order", !call.has("order") || call.node.find("order") == "C");
  for (int64_t &value : shape) {
    bool isCode = value < 0 && -value <= std::ssize(codes);
    call.demand("newshape", isCode || value >= 0);
    if (isCode || value == 0)
      value = isCode ? codes[-1 - value] : mx::Empty;
  }
  return call.make<mx::ReshapeOp>(call.input(), shape, call.flag("reverse"));
}

Value numpyReshape(Call &call) { return reshapeByCodes(call, mx::Infer); }

Value npxReshape(Call &call) {
  return reshapeByCodes(call, {mx::Infer, mx::Copy, mx::Drop, mx::CopyRest, mx::Merge, mx::Split});
}

/// Of Reshape's codes, those that keep the rank: 0 and -1.
Value dynamicReshape(Call &call) {
  using enum mx::ReduceKind;
  Tensor input = Tensor::input(call);
  // A product of floats cannot wrap around to the right size.
  Tensor own = input.apply<mx::ShapeArrayOp>().asFloat64();
  Tensor size = own.reduce(Prod);
  Tensor shape = Tensor::input(call, 1).asInt64().asFloat64();
  shape = (shape == mx::Copy).where(own.take(shape.positions(0)), shape);
  Tensor known = (shape == mx::Infer).where(shape.filled(1), shape).reduce(Prod);
  shape = (shape == mx::Infer).where((size / known).map(mx::UnaryKind::Floor), shape);
  shape = shape.unless((shape < 0) | (shape.reduce(Prod) != size),
                       "the new shape must hold the input's elements, and no code but 0 and -1");
  return input.reshapeLike(shape.asInt64().apply<mx::MeasureOp>());
}

Value flatten(Call &call) {
  call.ignoreAll();
  return call.reshape(call.input(), {mx::Copy, mx::Infer});
}

Value reshapeLike(Call &call) {
  return call.make<mx::ReshapeLikeOp>(call.input(), call.input(1), call.integer("lhs_begin", 0),
                                      call.optionalInteger("lhs_end"), call.integer("rhs_begin", 0),
                                      call.optionalInteger("rhs_end"));
}

Value expandDims(Call &call) {
  return call.make<mx::ExpandDimsOp>(call.input(), call.integer("axis"));
}

ImportFn squeeze(bool numpy) {
  return [=](Call &call) {
    return call.make<mx::SqueezeOp>(call.input(), call.optionalTuple("axis"), numpy);
  };
}

Value transpose(Call &call) { return call.transpose(call.input(), call.tuple("axes", Ints())); }

Value swapAxes(Call &call) {
  return call.make<mx::SwapAxesOp>(call.input(), call.integer("dim1", 0), call.integer("dim2", 0));
}

Value moveAxes(Call &call) {
  return Tensor::input(call).arrange(mx::Arrangement::Move, call.tuple("source"),
                                     call.tuple("destination"));
}

Value rollAxis(Call &call) {
  return Tensor::input(call).arrange(mx::Arrangement::MoveBefore, {call.integer("axis")},
                                     {call.integer("start", 0)});
}

ImportFn atLeast(mx::Arrangement kind) {
  return [=](Call &call) {
    auto arrange = [&](Value input) -> Value { return Tensor(call, input).arrange(kind); };
    return Outputs(llvm::map_to_vector(call.inputs(), arrange));
  };
}

std::vector<std::string> outputPerInput(const Node &node) {
  return unnamedOutputs(node.inputs.size());
}

Value reverse(Call &call) { return call.make<mx::ReverseOp>(call.input(), call.tuple("axis")); }

Value flip(Call &call) {
  if (call.has("axis"))
    return reverse(call);
  return Tensor::input(call).flatten().apply<mx::ReverseOp>(Ints{0}).reshapeLike(call.input());
}

Value rot90(Call &call) {
  Ints axes = call.tuple("axes");
  call.demand("axes", axes.size() == 2);
  axes.resize(2);
  int64_t turns = call.integer("k", 1) & 3;
  Tensor input = Tensor::input(call);
  if (turns % 2 == 0)
    return turns == 0 ? input : input.apply<mx::ReverseOp>(axes);
  return input.apply<mx::ReverseOp>(Ints{axes[turns == 1 ? 1 : 0]})
      .arrange(mx::Arrangement::Move, axes, {axes[1], axes[0]});
}

Value roll(Call &call) {
  Ints axes = call.tuple("axis", Ints{0});
  Ints shifts = call.tuple("shift");
  if (shifts.size() == 1)
    shifts.resize(axes.size(), shifts[0]);
  call.demand("shift", shifts.size() == axes.size());
  Tensor result = inputAlongAxis(call);
  for (auto [shift, axis] : llvm::zip(shifts, axes))
    result = result.apply<mx::RollOp>(shift, axis);
  return result.reshapeLike(call.input());
}

template <typename Op>
Value moveBlocks(Call &call) {
  return call.make<Op>(call.input(), call.integer("block_size"));
}

Value broadcastTo(Call &call) {
  Ints shape = call.tuple("shape");
  call.demand("shape", call.node.op == "broadcast_to" || !llvm::is_contained(shape, 0));
  // The NumPy operators spell "keep this extent" as -1 or -2.
  std::ranges::replace_if(shape, [](int64_t extent) { return extent == -1 || extent == -2; }, 0);
  return call.make<mx::BroadcastOp>(call.input(), shape, DenseI64ArrayAttr());
}

Value broadcastAxis(Call &call) {
  return call.make<mx::BroadcastOp>(call.input(), call.tuple("size", Ints()),
                                    call.builder.getDenseI64ArrayAttr(call.tuple("axis", Ints())));
}

Value broadcastLike(Call &call) {
  return call.make<mx::BroadcastLikeOp>(call.input(), call.input(1), call.tuple("lhs_axes", Ints()),
                                        call.tuple("rhs_axes", Ints()));
}

Value tile(Call &call) { return call.make<mx::TileOp>(call.input(), call.tuple("reps")); }

Value repeat(Call &call) {
  return inputAlongAxis(call).apply<mx::RepeatOp>(call.integer("repeats"), call.integer("axis", 0));
}

Value repeatEach(Call &call) {
  Tensor input = inputAlongAxis(call);
  int64_t axis = call.integer("axis", 0);
  Ints counts = call.tuple("repeats");
  call.demand("repeats", !counts.empty() && *llvm::min_element(counts) >= 0);
  if (counts.size() < 2)
    return input.apply<mx::RepeatOp>(counts.empty() ? 0 : counts[0], axis);
  Tensor positions = input.positions(axis).reshape({std::ssize(counts)});
  SmallVector<Tensor> runs;
  for (auto [position, count] : llvm::enumerate(counts))
    runs.push_back(positions.at(0, int64_t(position)).apply<mx::RepeatOp>(count, 0));
  return input.take(Tensor::concat(runs), axis);
}

ImportFn patches(bool ontoImage) {
  return [=](Call &call) {
    Ints kernel = call.tuple("kernel");
    return call.make<mx::PatchesOp>(
        call.input(), kernel, call.tupleOr("stride", kernel.size(), 1),
        call.tupleOr("dilate", kernel.size(), 1), call.tupleOr("pad", kernel.size(), 0),
        ontoImage ? call.builder.getDenseI64ArrayAttr(call.tuple("output_size")) : nullptr);
  };
}

} // namespace

std::vector<Operator> layoutOperators() {
  return {
      {"Reshape reshape", reshape},
      {"_np_reshape", numpyReshape},
      {"_npx_reshape _npi_reshape", npxReshape},
      {"Flatten flatten _npx_batch_flatten", flatten},
      {"reshape_like _npx_reshape_like", reshapeLike},
      {"expand_dims _npi_expand_dims", expandDims},
      {"squeeze", squeeze(false)},
      {"_np_squeeze _npi_squeeze", squeeze(true)},
      {"transpose _np_transpose _npi_transpose", transpose},
      {"SwapAxis swapaxes _npi_swapaxes", swapAxes},
      {"reverse flip", reverse},
      {"_npi_flip", flip},
      {"depth_to_space", moveBlocks<mx::DepthToSpaceOp>},
      {"space_to_depth", moveBlocks<mx::SpaceToDepthOp>},
      {"broadcast_to _npi_broadcast_to", broadcastTo},
      {"broadcast_axis broadcast_axes", broadcastAxis},
      {"broadcast_like _npx_broadcast_like", broadcastLike},
      {"tile _npi_tile", tile},
      {"repeat _np_repeat _npi_repeat", repeat},
      {"_npi_repeats", repeatEach},
      {"_contrib_dynamic_reshape", dynamicReshape},
      {"_np_moveaxis _npi_moveaxis", moveAxes},
      {"_npi_rollaxis", rollAxis},
      {"_np_atleast_1d _npi_atleast_1d", atLeast(mx::Arrangement::Vector), {}, outputPerInput},
      {"_np_atleast_2d _npi_atleast_2d", atLeast(mx::Arrangement::Matrix), {}, outputPerInput},
      {"_np_atleast_3d _npi_atleast_3d", atLeast(mx::Arrangement::Volume), {}, outputPerInput},
      {"_npi_rot90", rot90},
      {"_np_roll _npi_roll", roll},
      {"im2col", patches(false)},
      {"col2im", patches(true)},
  };
}

} // namespace remx::mxnet
