// Imports the operators that reduce whole axes.
#include "frontends/mxnet/Tensor.h"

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

Tensor reduceAsNumpy(Call &call, ReduceKind kind, int64_t ddof = 0) {
  return {call,
          call.make<mx::ReduceOp>(kind, call.castIfAsked(call.input()), call.optionalTuple("axis"),
                                  /*exclude=*/false, call.flag("keepdims"), /*numpy=*/true, ddof)};
}

/// `combiner` takes in the attribute `initial`.
ImportFn numpy(ReduceKind kind, std::optional<mx::BinaryKind> combiner = {}) {
  return [=](Call &call) -> Value {
    Tensor result = reduceAsNumpy(call, kind);
    call.demand("initial", combiner || !call.has("initial"));
    return call.has("initial") && combiner ? result.combine(*combiner, call.real("initial"))
                                           : result;
  };
}

Value variance(Call &call) {
  return reduceAsNumpy(call, ReduceKind::Variance, call.integer("ddof", 0));
}
Value deviation(Call &call) { return Tensor(call, variance(call)).map(mx::UnaryKind::Sqrt); }

Outputs average(Call &call) {
  auto op = call.builder.create<mx::AverageOp>(call.unknowns(2), call.input(),
                                               call.inputIf(call.flag("weighted", true), 1),
                                               call.optionalTuple("axis"));
  call.ignore({"returned"});
  return ValueRange(op.getResults());
}

std::vector<std::string> averageOutputs(const Node &node) {
  if (parseFlag(node.find("returned").value_or("")) == true)
    return numberedOutputs(2);
  return {"output0"};
}

Value norm(Call &call) {
  auto kind =
      call.choice<ReduceKind>("ord", {{"1", ReduceKind::Norm1}, {"2", ReduceKind::Norm2}}, "2");
  if (!call.has("out_dtype"))
    return reduce(call, kind, call.input());
  Type result = call.dtype({}, "out_dtype");
  Type summed =
      result.isF32() || result.isF16() ? call.builder.getF32Type() : call.builder.getF64Type();
  return Tensor(call, reduce(call, kind, Tensor::input(call).as(summed))).as(result);
}

Value numpyNorm(Call &call) {
  using enum mx::NormKind;
  double order = call.real("ord", 2);
  // The flag -2 stands for no order and no axis.
  if (call.integer("flag", -1) == -2)
    return reduceAsNumpy(call, ReduceKind::Norm2);
  auto kind = call.choice<mx::NormKind>(
      "flag", {{"-1", Induced}, {"0", Induced}, {"1", Frobenius}, {"2", Nuclear}}, "-1");
  return call.make<mx::NormOp>(kind, call.input(), order, call.optionalTuple("axis"),
                               call.flag("keepdims"));
}

Value allClose(Call &call) {
  Tensor a = Tensor::input(call);
  Tensor b = Tensor::input(call, 1);
  Tensor distance = Tensor(call, call.binary(mx::BinaryKind::Sub, a, b)).map(mx::UnaryKind::Abs);
  Tensor tolerance =
      b.map(mx::UnaryKind::Abs) * call.single("rtol", 1e-5) + call.single("atol", 1e-8);
  Tensor isClose = (a == b) | (distance <= tolerance);
  if (call.flag("equal_nan", true))
    isClose = isClose | ((a != a) & (b != b)); // NOLINT(misc-redundant-expression): finds NaN.
  Tensor result =
      isClose.reduce(ReduceKind::All).as(call.builder.getIntegerType(8, /*isSigned=*/false));
  return call.graph.numpyShapes ? result : result.flatten();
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
      {"_np_sum _npi_sum", numpy(Sum, mx::BinaryKind::Add)},
      {"_npi_mean", numpy(Mean)},
      {"_np_prod _np_product _npi_prod", numpy(Prod, mx::BinaryKind::Mul)},
      {"_np_max _np_amax _npi_max _npi_amax", numpy(Max, mx::BinaryKind::Maximum)},
      {"_np_min _np_amin _npi_min _npi_amin", numpy(Min, mx::BinaryKind::Minimum)},
      {"_npi_argmax", numpy(Argmax)},
      {"_npi_argmin", numpy(Argmin)},
      {"_np_all _npi_all", numpy(All)},
      {"_np_any _np_sometrue _npi_any", numpy(Any)},
      {"_npi_var", variance, {}, [](const Node &) { return std::vector<std::string>{"var"}; }},
      {"_npi_std", deviation, {}, [](const Node &) { return std::vector<std::string>{"std"}; }},
      {"_npi_average", average, {}, averageOutputs},
      {"_npi_norm", numpyNorm, {}, [](const Node &) { return numberedOutputs(1); }},
      {"_contrib_allclose", allClose},
  };
}

} // namespace remx::mxnet
