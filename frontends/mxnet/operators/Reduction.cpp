// Imports the operators that reduce whole axes.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::ReduceKind;

/// The legacy operators read an empty list as all axes.
DenseI64ArrayAttr legacyAxes(Call &call, StringRef key) {
  DenseI64ArrayAttr axes = call.optionalTuple(key);
  return axes && axes.empty() ? nullptr : axes;
}

Value reduce(Call &call, ReduceKind kind, Value input) {
  return call.make<mx::ReduceOp>(kind, input, legacyAxes(call, "axis"), call.flag("exclude"),
                                 call.flag("keepdims"));
}

ImportFn legacy(ReduceKind kind) {
  return [=](Call &call) { return reduce(call, kind, call.input()); };
}

ImportFn numpy(ReduceKind kind) {
  return [=](Call &call) {
    call.demand("initial", !call.has("initial"));
    return call.make<mx::ReduceOp>(kind, call.castIfAsked(call.input()), call.optionalTuple("axis"),
                                   /*exclude=*/false, call.flag("keepdims"), /*numpy=*/true);
  };
}

Value norm(Call &call) {
  call.demand("out_dtype", !call.has("out_dtype"));
  auto kind =
      call.choice<ReduceKind>("ord", {{"1", ReduceKind::Norm1}, {"2", ReduceKind::Norm2}}, "2");
  return reduce(call, kind, call.input());
}

Value argmaxChannel(Call &call) {
  return call.make<mx::ReduceOp>(ReduceKind::Argmax, call.input(),
                                 call.builder.getDenseI64ArrayAttr(-1));
}

Outputs moments(Call &call) {
  auto mean = [&](Value input, bool keepdims) {
    return call.make<mx::ReduceOp>(ReduceKind::Mean, input, legacyAxes(call, "axes"),
                                   /*exclude=*/false, keepdims);
  };
  Value centred =
      call.make<mx::BinaryOp>(mx::BinaryKind::Sub, call.input(), mean(call.input(), true),
                              /*broadcast=*/true);
  Value squares = call.make<mx::UnaryOp>(mx::UnaryKind::Square, centred);
  bool keepdims = call.flag("keepdims");
  return ValueRange{mean(call.input(), keepdims), mean(squares, keepdims)};
}

} // namespace

std::vector<Operator> reductionOperators() {
  using enum ReduceKind;
  return {
      {"sum sum_axis", legacy(Sum)},
      {"mean", legacy(Mean)},
      {"prod", legacy(Prod)},
      {"max max_axis", legacy(Max)},
      {"min min_axis", legacy(Min)},
      {"nansum", legacy(Nansum)},
      {"nanprod", legacy(Nanprod)},
      {"argmax", legacy(Argmax)},
      {"argmin", legacy(Argmin)},
      {"argmax_channel", argmaxChannel},
      {"norm _npx_norm", norm},
      {"moments", moments, {}, [](const Node &) { return unnamedOutputs(2); }},
      {"_np_sum _npi_sum", numpy(Sum)},
      {"_npi_mean", numpy(Mean)},
      {"_np_prod _np_product _npi_prod", numpy(Prod)},
      {"_np_max _np_amax _npi_max _npi_amax", numpy(Max)},
      {"_np_min _np_amin _npi_min _npi_amin", numpy(Min)},
      {"_npi_argmax", numpy(Argmax)},
      {"_npi_argmin", numpy(Argmin)},
  };
}

} // namespace remx::mxnet
