// Imports the operators that read, build or mask the diagonals of matrices.
#include "frontends/mxnet/Tensor.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using enum mx::DiagonalKind;

Tensor inAxes(Call &call, mx::DiagonalKind kind, StringRef offsetKey) {
  return {call, call.make<mx::DiagonalOp>(kind, call.input(), Value(), call.integer(offsetKey, 0),
                                          call.integer("axis1", 0), call.integer("axis2", 1))};
}

Value inLastAxes(Call &call, mx::DiagonalKind kind, Value input) {
  return call.make<mx::DiagonalOp>(kind, input, Value(), call.integer("k", 0), -2, -1);
}

Value diag(Call &call) { return inAxes(call, ExtractOrBuild, "k"); }
Value diagonal(Call &call) { return inAxes(call, Extract, "offset"); }
Value trace(Call &call) {
  return inAxes(call, Extract, "offset").reduce(mx::ReduceKind::Sum, {-1});
}
Value diagflat(Call &call) {
  return inLastAxes(call, ExtractOrBuild, Tensor::input(call).flatten());
}
Value tril(Call &call) { return inLastAxes(call, Lower, call.input()); }
Value triu(Call &call) { return inLastAxes(call, Upper, call.input()); }

Value fillDiagonal(Call &call) {
  SmallVector<Tensor> values;
  for (double value : call.reals("val", 0))
    values.push_back(Tensor::fill(call, value, call.builder.getF64Type(), {1}));
  if (values.empty() || !call.has("val")) {
    call.refuse("attribute 'val' must hold a value");
    return call.input();
  }
  return call.make<mx::DiagonalOp>(call.flag("wrap") ? FillWrapped : Fill, call.input(),
                                   Tensor::concat(values), 0, 0, 1);
}

Value diagonalIndices(Call &call) {
  return call.make<mx::CoordinatesOp>(mx::CoordinateKind::Diagonal, call.input());
}

} // namespace

std::vector<Operator> diagonalOperators() {
  return {
      {"diag _np_diag _npi_diag", diag},
      {"_np_diagonal _npi_diagonal", diagonal},
      {"_np_trace _npi_trace", trace},
      {"_np_diagflat _npi_diagflat", diagflat},
      {"_npi_tril", tril},
      {"_npi_triu", triu},
      {"_npi_fill_diagonal", fillDiagonal},
      {"_npi_diag_indices_from", diagonalIndices},
  };
}

} // namespace remx::mxnet
