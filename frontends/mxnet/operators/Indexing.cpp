// Imports the operators that read at positions given by data.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

/// The mode `raise` is refused: compiled code has no way to raise.
bool wraps(Call &call) {
  return call.choice<bool>("mode", {{"clip", false}, {"wrap", true}}, "clip");
}

Value take(Call &call) {
  return call.make<mx::TakeOp>(call.input(), call.input(1), call.integer("axis", 0), wraps(call));
}

Value embedding(Call &call) {
  // The stored table decides the type.
  call.ignore({"dtype", "sparse_grad", "deterministic"});
  return call.make<mx::EmbeddingOp>(call.input(), call.input(1), call.integer("input_dim"),
                                    call.integer("output_dim"));
}

Value pick(Call &call) {
  return call.make<mx::PickOp>(call.input(), call.input(1), call.integer("axis", -1),
                               call.flag("keepdims"), wraps(call));
}

Value gatherNd(Call &call) { return call.make<mx::GatherNdOp>(call.input(), call.input(1)); }

Value oneHot(Call &call) {
  return call.make<mx::OneHotOp>(call.input(), call.integer("depth"), call.real("on_value", 1),
                                 call.real("off_value", 0), call.dtype(call.builder.getF32Type()));
}

Value booleanMask(Call &call) {
  return call.make<mx::BooleanMaskOp>(call.input(), call.input(1), call.integer("axis", 0));
}

} // namespace

std::vector<Operator> indexingOperators() {
  return {
      {"take _npi_take", take},
      {"Embedding _npx_embedding _contrib_SparseEmbedding", embedding, {Slot::Data, Slot::Weight}},
      {"pick choose_element_0index _npx_pick batch_take", pick},
      {"gather_nd _npi_gather_nd _npx_gather_nd", gatherNd},
      {"one_hot _npx_one_hot", oneHot},
      {"_contrib_boolean_mask _npi_boolean_mask", booleanMask},
  };
}

} // namespace remx::mxnet
