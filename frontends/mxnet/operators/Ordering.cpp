// Imports sorting and `topk`.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

mx::TopOp top(Call &call, int64_t count, bool ascendingByDefault) {
  // An absent axis is the last, but `None` flattens.
  bool flattens = !call.has("axis") && call.node.find("axis");
  return call.builder.create<mx::TopOp>(
      call.unknown(), call.unknown(),
      flattens ? call.reshape(call.input(), {mx::Infer}) : call.input(), call.integer("axis", -1),
      count, call.flag("is_ascend", ascendingByDefault));
}

Value indicesOf(Call &call, mx::TopOp op) {
  return call.make<mx::CastOp>(op.getIndices(), call.dtype(call.builder.getF32Type()));
}

Value sort(Call &call) { return top(call, 0, true).getValues(); }
Value argsort(Call &call) { return indicesOf(call, top(call, 0, true)); }

Outputs topk(Call &call) {
  enum Result : uint8_t { Values, Indices, Mask, Both };
  auto result = call.choice<Result>(
      "ret_typ", {{"value", Values}, {"indices", Indices}, {"mask", Mask}, {"both", Both}},
      "indices");
  call.ignore({"dtype"});
  mx::TopOp op = top(call, call.integer("k", 1), false);
  if (result == Both)
    return {ValueRange{op.getValues(), indicesOf(call, op)}};
  if (result != Mask)
    return result == Values ? op.getValues() : indicesOf(call, op);
  Value mask = call.make<mx::MarkOp>(op.getInput(), op.getIndices(), op.getAxis());
  return call.make<mx::ReshapeLikeOp>(mask, call.input(), 0, IntegerAttr(), 0, IntegerAttr());
}

/// MXNet numbers the outputs of an operator that has several, even if it hides all but one.
std::vector<std::string> topkOutputs(const Node &node) {
  if (node.find("ret_typ") == "both")
    return numberedOutputs(2);
  return node.find("ret_typ") == "value" ? numberedOutputs(1) : unnamedOutputs(1);
}

} // namespace

std::vector<Operator> orderingOperators() {
  return {
      {"sort _npi_sort", sort, {}, [](const Node &) { return numberedOutputs(1); }},
      {"argsort _npi_argsort", argsort},
      {"topk _npx_topk", topk, {}, topkOutputs},
  };
}

} // namespace remx::mxnet
