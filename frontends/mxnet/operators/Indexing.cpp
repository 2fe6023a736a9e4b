// Imports the operators that read at positions given by data.
#include "frontends/mxnet/Tensor.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value take(Call &call) {
  enum Mode : uint8_t { Clip, Wrap, Raise };
  auto mode = call.choice<Mode>("mode", {{"clip", Clip}, {"wrap", Wrap}, {"raise", Raise}}, "clip");
  int64_t axis = call.integer("axis", 0);
  Tensor input = Tensor::input(call);
  Tensor indices = Tensor::input(call, 1);
  if (mode == Raise)
    indices = indices.unless((indices < 0) | (indices.asInt64() >= input.extent(axis)),
                             "an index is out of range");
  return input.apply<mx::TakeOp>(indices, axis, mode == Wrap);
}

Value subscript(Call &call) {
  return call.make<mx::TakeOp>(call.input(), call.input(1), 0, /*wrap=*/true, /*masks=*/true);
}

Value embedding(Call &call) {
  // The stored table decides the type.
  call.ignore({"dtype", "sparse_grad", "deterministic"});
  return call.make<mx::EmbeddingOp>(call.input(), call.input(1), call.integer("input_dim"),
                                    call.integer("output_dim"));
}

Value pick(Call &call) {
  bool wraps = call.choice<bool>("mode", {{"clip", false}, {"wrap", true}}, "clip");
  return call.make<mx::PickOp>(call.input(), call.input(1), call.integer("axis", -1),
                               call.flag("keepdims"), wraps);
}

Value gatherNd(Call &call) { return call.make<mx::GatherNdOp>(call.input(), call.input(1)); }

Value oneHot(Call &call) {
  return call.make<mx::OneHotOp>(call.input(), call.integer("depth"), call.real("on_value", 1),
                                 call.real("off_value", 0), call.dtype(call.builder.getF32Type()));
}

Value booleanMask(Call &call) {
  return call.make<mx::BooleanMaskOp>(call.input(), call.input(1), call.integer("axis", 0));
}

Value assignByMask(Call &call, Value values) {
  Tensor mask = Tensor::input(call, 1);
  Tensor counts = mask.as(call.builder.getI1Type()).flatten().apply<mx::CumsumOp>(0);
  return call.make<mx::MaskAssignOp>(call.input(), mask, counts, values,
                                     call.integer("start_axis", 0));
}

Value assignNumber(Call &call) {
  return assignByMask(call, Tensor::fill(call, call.real("value"), call.builder.getF64Type()));
}

Value assignTensor(Call &call) { return assignByMask(call, call.input(2)); }

ImportFn whereNumber(bool whereTrue) {
  return [=](Call &call) -> Value {
    Tensor tensor = Tensor::input(call, 1);
    Tensor number = tensor.filled(call.real("scalar", 0));
    return Tensor::input(call).where(whereTrue ? number : tensor, whereTrue ? tensor : number);
  };
}

Value whereNumbers(Call &call) {
  auto number = [&](StringRef key) {
    return Tensor::fill(call, call.real(key, 0), call.builder.getF32Type());
  };
  Tensor whereTrue = number("x");
  return Tensor::input(call).where(whereTrue, number("y"));
}

Value nonzero(Call &call) {
  return call.make<mx::CoordinatesOp>(mx::CoordinateKind::Nonzero, call.input());
}

Value indexArray(Call &call) {
  Tensor all(call, call.make<mx::CoordinatesOp>(mx::CoordinateKind::All, call.input()));
  SmallVector<Tensor> chosen;
  for (int64_t axis : call.tuple("axes", Ints()))
    chosen.push_back(all.at(-1, axis));
  return chosen.empty() ? all : Tensor::concat(chosen, -1);
}

Value constraintCheck(Call &call) {
  call.ignore({"msg"});
  return Tensor::fill(call, 1, call.builder.getI1Type())
      .unless(Tensor::input(call) == 0, call.node.find("msg").value_or("Constraint violated."));
}

} // namespace

std::vector<Operator> indexingOperators() {
  return {
      {"take _npi_take", take},
      {"Embedding _npx_embedding _contrib_SparseEmbedding", embedding, {Slot::Data, Slot::Weight}},
      {"pick choose_element_0index _npx_pick batch_take", pick},
      {"gather_nd _npi_gather_nd _npx_gather_nd _npi_advanced_indexing_multiple", gatherNd},
      {"one_hot _npx_one_hot", oneHot},
      {"_contrib_boolean_mask _npi_boolean_mask", booleanMask},
      {"_npi_advanced_indexing", subscript},
      {"_npi_boolean_mask_assign_scalar", assignNumber},
      {"_npi_boolean_mask_assign_tensor", assignTensor},
      {"_npi_where_lscalar", whereNumber(true)},
      {"_npi_where_rscalar", whereNumber(false)},
      {"_npi_where_scalar2", whereNumbers},
      {"_npx_nonzero _npi_nonzero", nonzero},
      {"_contrib_index_array", indexArray},
      {"_npx_constraint_check", constraintCheck},
  };
}

} // namespace remx::mxnet
