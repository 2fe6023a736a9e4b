// Imports the operators that rearrange or repeat the elements of one tensor.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value reshape(Call &call) {
  Ints codes = call.tuple("shape", Ints());
  Ints target = call.tuple("target_shape", Ints());
  bool keepsFirst = call.flag("keep_highest");
  bool reverse = call.flag("reverse");
  call.demand("shape", !llvm::is_contained(codes, mx::Drop));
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
    call.demand("newshape", isCode || value > 0);
    if (isCode)
      value = codes[-1 - value];
  }
  return call.make<mx::ReshapeOp>(call.input(), shape, call.flag("reverse"));
}

Value numpyReshape(Call &call) { return reshapeByCodes(call, mx::Infer); }

Value npxReshape(Call &call) {
  return reshapeByCodes(call, {mx::Infer, mx::Copy, mx::Drop, mx::CopyRest, mx::Merge, mx::Split});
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

Value reverse(Call &call) { return call.make<mx::ReverseOp>(call.input(), call.tuple("axis")); }

template <typename Op>
Value moveBlocks(Call &call) {
  return call.make<Op>(call.input(), call.integer("block_size"));
}

Value broadcastTo(Call &call) {
  Ints shape = call.tuple("shape");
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
  Value input = call.has("axis") ? call.input() : call.reshape(call.input(), {mx::Infer});
  return call.make<mx::RepeatOp>(input, call.integer("repeats"), call.integer("axis", 0));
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
      {"reverse flip _npi_flip", reverse},
      {"depth_to_space", moveBlocks<mx::DepthToSpaceOp>},
      {"space_to_depth", moveBlocks<mx::SpaceToDepthOp>},
      {"broadcast_to _npi_broadcast_to", broadcastTo},
      {"broadcast_axis broadcast_axes", broadcastAxis},
      {"broadcast_like _npx_broadcast_like", broadcastLike},
      {"tile _npi_tile", tile},
      {"repeat _np_repeat _npi_repeat", repeat},
  };
}

} // namespace remx::mxnet
