// Imports the operators that MXNet has only for sparse tensors.
#include "frontends/mxnet/Call.h"
#include "frontends/mxnet/Variables.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::BinaryKind;

/// The operators whose result MXNet stores as it does their first input.
bool keepsStorage(const Node &node) {
  StringRef name = node.op;
  name.consume_front("_sparse_");
  return llvm::is_contained(
      llvm::split("abs arcsin arcsinh arctan arctanh cbrt ceil degrees expm1 fix floor log1p "
                  "negative radians relu rint round sign sin sinh sqrt square tan tanh trunc _copy "
                  "identity BlockGrad stop_gradient _mul_scalar _div_scalar _scatter_plus_scalar "
                  "_scatter_minus_scalar _scatter_elemwise_div retain",
                  ' '),
      name);
}

/// How MXNet would store the node's first input.
Storage inputStorage(const Call &call) {
  for (const Node *node = &call.node; !node->inputs.empty();) {
    node = &call.graph.nodes[node->inputs.front().node];
    if (node->isVariable())
      return declaredStorage(*node);
    if (StringRef(node->op).ends_with("cast_storage"))
      return node->find("stype") == "csr"          ? Storage::Csr
             : node->find("stype") == "row_sparse" ? Storage::RowSparse
                                                   : Storage::Dense;
    if (!keepsStorage(*node))
      break;
  }
  return Storage::Dense;
}

Value stored(Call &call, Storage storage) {
  return call.make<mx::StoredOp>(call.input(), /*rows=*/storage == Storage::RowSparse);
}

Value squareSum(Call &call) {
  DenseI64ArrayAttr axes = call.optionalTuple("axis");
  return call.make<mx::ReduceOp>(
      mx::ReduceKind::Sum, call.make<mx::UnaryOp>(mx::UnaryKind::Square, call.input()),
      axes && axes.empty() ? nullptr : axes, call.flag("exclude"), call.flag("keepdims"));
}

Value retain(Call &call) { return call.make<mx::RetainOp>(call.input(), call.input(1)); }

Value countStored(Call &call) {
  call.demand("axis", llvm::is_contained({0, 1}, call.integer("axis", 0)));
  Value counts = call.make<mx::CastOp>(stored(call, Storage::Csr), call.builder.getI64Type());
  return call.make<mx::ReduceOp>(mx::ReduceKind::Sum, counts, call.optionalTuple("axis"));
}

template <BinaryKind kind>
Value scatterScalar(Call &call) {
  call.ignore({"is_int"});
  double scalar = call.real("scalar", 1);
  Storage storage = inputStorage(call);
  if (storage == Storage::Dense)
    return call.make<mx::ScalarOp>(kind, call.input(), scalar);
  return call.binary(kind, call.input(), call.scale(stored(call, storage), scalar));
}

Value scatterDivide(Call &call) {
  call.ignoreAll();
  Value quotient = call.binary(BinaryKind::Div, call.input(), call.input(1));
  if (inputStorage(call) != Storage::RowSparse)
    return quotient;
  return call.make<mx::WhereOp>(stored(call, Storage::RowSparse), quotient, call.input());
}

} // namespace

std::vector<Operator> sparseOperators() {
  return {
      {"_square_sum", squareSum},
      {"_sparse_retain", retain},
      {"_contrib_getnnz", countStored},
      {"_scatter_plus_scalar", scatterScalar<BinaryKind::Add>},
      {"_scatter_minus_scalar", scatterScalar<BinaryKind::Sub>},
      {"_scatter_elemwise_div", scatterDivide},
  };
}

} // namespace remx::mxnet
