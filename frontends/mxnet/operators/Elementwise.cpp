// Imports elementwise operators, and those that only matter in training.
#include "frontends/mxnet/Call.h"

#include <cfloat>

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::BinaryKind;
using mx::UnaryKind;

Value apply(Call &call, UnaryKind kind, ArrayRef<double> parameters = {}) {
  return call.make<mx::UnaryOp>(kind, call.input(), llvm::to_vector<4>(parameters));
}

/// Whether the function gives floats for integers, as most in NumPy mode do since MXNet 2.0.
bool givesReals(const Call &call, UnaryKind kind) {
  using enum UnaryKind;
  return call.graph.version >= 20000 && StringRef(call.node.op).starts_with("_npi_") &&
         !llvm::is_contained({Abs, BitwiseNot, Negative, Reciprocal, Sign, Square}, kind);
}

Operator unary(const char *names, UnaryKind kind) {
  auto import = [=](Call &call) {
    call.ignoreAll();
    return call.make<mx::UnaryOp>(kind, call.input(), SmallVector<double, 4>(),
                                  givesReals(call, kind));
  };
  return {names, import, {Slot::Through}};
}

Operator tensors(const char *names, BinaryKind kind, bool broadcast, bool numpy) {
  auto import = [=](Call &call) {
    call.ignoreAll();
    return call.make<mx::BinaryOp>(kind, call.input(0), call.input(1), broadcast, numpy);
  };
  return {names, import, {Slot::Through, broadcast ? Slot::Data : Slot::Through}};
}

Operator sameShape(const char *names, BinaryKind kind) {
  return tensors(names, kind, false, false);
}
Operator broadcast(const char *names, BinaryKind kind) { return tensors(names, kind, true, false); }
Operator numpy(const char *names, BinaryKind kind) { return tensors(names, kind, true, true); }

Operator withNumber(const char *names, BinaryKind kind, bool reversed) {
  auto import = [=](Call &call) {
    return call.make<mx::ScalarOp>(kind, call.input(), call.real("scalar", 1), reversed,
                                   !call.flag("is_int", true),
                                   StringRef(call.node.op).starts_with("_npi_"));
  };
  return {names, import, {Slot::Through}};
}

Operator scalar(const char *names, BinaryKind kind) { return withNumber(names, kind, false); }
Operator reversed(const char *names, BinaryKind kind) { return withNumber(names, kind, true); }

Value identity(Call &call) {
  call.ignoreAll();
  return call.input();
}

Value dropout(Call &call) {
  bool always = call.choice<bool>("mode", {{"training", false}, {"always", true}}, "training");
  double dropped = call.single("p", 0.5);
  Ints axes = call.tuple("axes", Ints());
  if (!always || dropped == 0)
    return call.input();
  call.demand("p", dropped > 0 && dropped <= 1);
  Value kept = call.make<mx::RandomLikeOp>(mx::Distribution::Bernoulli, call.input(),
                                           call.number(1 - dropped), axes);
  return call.make<mx::BinaryOp>(BinaryKind::Mul, call.input(), call.scale(kept, 1 / (1 - dropped)),
                                 /*broadcast=*/true);
}

Value logisticOutput(Call &call) {
  call.ignore({"grad_scale"});
  return apply(call, UnaryKind::Sigmoid);
}

Value activation(Call &call) {
  using enum UnaryKind;
  return apply(call, call.choice<UnaryKind>("act_type", {{"relu", Relu},
                                                         {"sigmoid", Sigmoid},
                                                         {"tanh", Tanh},
                                                         {"softrelu", Softrelu},
                                                         {"softsign", Softsign},
                                                         {"log_sigmoid", LogSigmoid},
                                                         {"mish", Mish}}));
}

Outputs leakyRelu(Call &call) {
  using enum UnaryKind;
  auto kind = call.choice<UnaryKind>("act_type",
                                     {{"leaky", Leaky},
                                      {"prelu", Leaky},
                                      {"rrelu", Leaky},
                                      {"elu", Elu},
                                      {"selu", Selu},
                                      {"gelu", Gelu},
                                      {"gelu_erf", Gelu},
                                      {"gelu_tanh", GeluTanh}},
                                     "leaky");
  double slope = call.single("slope", 0.25);
  double midpoint =
      float(call.single("lower_bound", 0.125) + call.single("upper_bound", 0.334)) / 2;
  if (call.node.find("act_type") == "prelu")
    return call.make<mx::PReluOp>(call.input(), call.input(1));
  if (call.node.find("act_type") == "rrelu")
    return {
        ValueRange{apply(call, kind, midpoint), call.make<mx::FillLikeOp>(call.input(), midpoint)}};
  return kind == Leaky || kind == Elu ? apply(call, kind, slope) : apply(call, kind);
}

std::vector<std::string> leakyReluOutputs(const Node &node) {
  if (node.find("act_type") == "rrelu")
    return {"output", "mask"};
  return {"output"};
}

Value clip(Call &call) {
  return apply(call, UnaryKind::Clip, {call.single("a_min"), call.single("a_max")});
}

Value hardSigmoid(Call &call) {
  return apply(call, UnaryKind::HardSigmoid, {call.single("alpha", 0.2), call.single("beta", 0.5)});
}

Value smoothL1(Call &call) { return apply(call, UnaryKind::SmoothL1, call.real("scalar", 1)); }

Value around(Call &call) {
  // MXNet 2.0 writes the second spelling.
  int64_t decimals = call.integer("decimals", call.integer("decimal", 0));
  call.demand("decimals", std::abs(decimals) <= DBL_MAX_10_EXP);
  return apply(call, UnaryKind::Around, double(decimals));
}

Value nanToNum(Call &call) {
  call.ignore({"copy"});
  return apply(call, UnaryKind::NanToNum,
               {call.real("nan", 0), call.real("posinf", DBL_MAX), call.real("neginf", -DBL_MAX)});
}

Value quadratic(Call &call) {
  auto plus = [&](Value tensor, const char *key) {
    return call.make<mx::ScalarOp>(BinaryKind::Add, tensor, call.single(key, 0));
  };
  Value slope = plus(call.scale(call.input(), call.single("a", 0)), "b");
  return plus(call.binary(BinaryKind::Mul, call.input(), slope), "c");
}

Value addN(Call &call) { return call.sum(call.inputs()); }

ImportFn convert(bool amp) {
  return [=](Call &call) { return call.make<mx::CastOp>(call.input(), call.dtype({}), amp); };
}

Outputs multicast(Call &call) {
  call.ignore({"num_outputs"});
  return {call.builder
              .create<mx::MulticastOp>(call.unknowns(call.inputs().size()), call.inputs(),
                                       call.flag("cast_narrow"))
              .getOutputs()};
}

std::vector<std::string> multicastOutputs(const Node &node) {
  return unnamedOutputs(node.inputs.size());
}

ImportFn where(bool numpy) {
  return [=](Call &call) {
    return call.make<mx::WhereOp>(call.input(0), call.input(1), call.input(2), numpy);
  };
}

std::vector<Operator> unaryOperators() {
  using enum UnaryKind;
  return {
      unary("abs _npi_absolute _npi_abs", Abs),
      unary("arccos _npi_arccos", Arccos),
      unary("arccosh _npi_arccosh", Arccosh),
      unary("arcsin _npi_arcsin", Arcsin),
      unary("arcsinh _npi_arcsinh", Arcsinh),
      unary("arctan _npi_arctan", Arctan),
      unary("arctanh _npi_arctanh", Arctanh),
      unary("_npi_bitwise_not", BitwiseNot),
      unary("cbrt _npi_cbrt", Cbrt),
      unary("ceil _npi_ceil", Ceil),
      unary("cos _npi_cos", Cos),
      unary("cosh _npi_cosh", Cosh),
      unary("degrees _npi_degrees _npi_rad2deg", Degrees),
      unary("digamma _npx_digamma", Digamma),
      unary("_contrib_div_sqrt_dim", DivSqrtDim),
      unary("erf _npx_erf", Erf),
      unary("erfinv _npx_erfinv", Erfinv),
      unary("exp _npi_exp", Exp),
      unary("expm1 _npi_expm1", Expm1),
      unary("floor _npi_floor", Floor),
      unary("gamma _npx_gamma", Gamma),
      unary("gammaln _npx_gammaln", Gammaln),
      unary("_npi_isfinite", IsFinite),
      unary("_npi_isinf", IsInf),
      unary("_npi_isnan", IsNan),
      unary("_npi_isneginf", IsNegInf),
      unary("_npi_isposinf", IsPosInf),
      unary("log _npi_log", Log),
      unary("log10 _npi_log10", Log10),
      unary("log1p _npi_log1p", Log1p),
      unary("log2 _npi_log2", Log2),
      unary("log_sigmoid", LogSigmoid),
      unary("logical_not", LogicalNot),
      unary("mish", Mish),
      unary("negative _npi_negative", Negative),
      unary("radians _npi_radians _npi_deg2rad", Radians),
      unary("rcbrt", Rcbrt),
      unary("reciprocal _npi_reciprocal", Reciprocal),
      unary("relu _npx_relu", Relu),
      unary("rint _npi_rint", Rint),
      unary("round _contrib_round_ste _npx_round_ste", Round),
      unary("rsqrt", Rsqrt),
      unary("sigmoid _npx_sigmoid", Sigmoid),
      unary("sign _npi_sign _contrib_sign_ste _npx_sign_ste", Sign),
      unary("sin _npi_sin", Sin),
      unary("sinh _npi_sinh", Sinh),
      unary("softsign _npx_softsign", Softsign),
      unary("sqrt _npi_sqrt", Sqrt),
      unary("square _npi_square", Square),
      unary("tan _npi_tan", Tan),
      unary("tanh _npi_tanh", Tanh),
      unary("trunc fix _npi_trunc _npi_fix", Trunc),
  };
}

std::vector<Operator> binaryOperators() {
  using enum BinaryKind;
  return {
      sameShape("elemwise_add _add _plus _Plus _grad_add", Add),
      sameShape("elemwise_sub _sub _minus _Minus", Sub),
      sameShape("elemwise_mul _mul _Mul", Mul),
      sameShape("elemwise_div _div _Div", Div),
      sameShape("_mod _Mod", Mod),
      sameShape("_power _Power", Power),
      sameShape("_maximum _Maximum", Maximum),
      sameShape("_minimum _Minimum", Minimum),
      sameShape("_hypot _Hypot", Hypot),
      sameShape("_equal _Equal", Equal),
      sameShape("_not_equal _Not_Equal", NotEqual),
      sameShape("_greater _Greater", Greater),
      sameShape("_greater_equal _Greater_Equal", GreaterEqual),
      sameShape("_lesser _Lesser", Lesser),
      sameShape("_lesser_equal _Lesser_Equal", LesserEqual),
      sameShape("_logical_and _Logical_And", LogicalAnd),
      sameShape("_logical_or _Logical_Or", LogicalOr),
      sameShape("_logical_xor _Logical_Xor", LogicalXor),

      broadcast("broadcast_add broadcast_plus", Add),
      broadcast("broadcast_sub broadcast_minus", Sub),
      broadcast("broadcast_mul", Mul),
      broadcast("broadcast_div", Div),
      broadcast("broadcast_mod", Mod),
      broadcast("broadcast_power", Power),
      broadcast("broadcast_maximum _npi_maximum", Maximum),
      broadcast("broadcast_minimum _npi_minimum", Minimum),
      broadcast("broadcast_hypot _npi_hypot", Hypot),
      broadcast("broadcast_equal", Equal),
      broadcast("broadcast_not_equal", NotEqual),
      broadcast("broadcast_greater _npx_broadcast_greater", Greater),
      broadcast("broadcast_greater_equal", GreaterEqual),
      broadcast("broadcast_lesser", Lesser),
      broadcast("broadcast_lesser_equal", LesserEqual),
      broadcast("broadcast_logical_and", LogicalAnd),
      broadcast("broadcast_logical_or", LogicalOr),
      broadcast("broadcast_logical_xor", LogicalXor),

      numpy("_npi_add", Add),
      numpy("_npi_subtract", Sub),
      numpy("_npi_multiply", Mul),
      numpy("_npi_true_divide", Div),
      numpy("_npi_mod", Mod),
      numpy("_npi_power", Power),
      numpy("_npi_arctan2", Arctan2),
      numpy("_npi_bitwise_and", BitwiseAnd),
      numpy("_npi_bitwise_left_shift", ShiftLeft),
      numpy("_npi_bitwise_or", BitwiseOr),
      numpy("_npi_bitwise_right_shift", ShiftRight),
      numpy("_npi_bitwise_xor", BitwiseXor),
      numpy("_npi_copysign", Copysign),
      numpy("_npi_floor_divide", FloorDiv),
      numpy("_npi_fmax", Fmax),
      numpy("_npi_fmin", Fmin),
      numpy("_npi_fmod", Fmod),
      numpy("_npi_gcd", Gcd),
      numpy("_npi_lcm", Lcm),
      numpy("_npi_ldexp", Ldexp),
      numpy("_npi_logaddexp", LogAddExp),
      numpy("_npi_equal", Equal),
      numpy("_npi_not_equal", NotEqual),
      numpy("_npi_greater", Greater),
      numpy("_npi_greater_equal", GreaterEqual),
      numpy("_npi_less", Lesser),
      numpy("_npi_less_equal", LesserEqual),
      numpy("_npi_logical_and", LogicalAnd),
      numpy("_npi_logical_or", LogicalOr),
      numpy("_npi_logical_xor", LogicalXor),

      scalar("_plus_scalar _PlusScalar _npi_add_scalar", Add),
      scalar("_minus_scalar _MinusScalar _npi_subtract_scalar", Sub),
      scalar("_mul_scalar _MulScalar _npi_multiply_scalar", Mul),
      scalar("_div_scalar _DivScalar _npi_true_divide_scalar", Div),
      scalar("_mod_scalar _ModScalar _npi_mod_scalar", Mod),
      scalar("_power_scalar _PowerScalar _npi_power_scalar", Power),
      scalar("_maximum_scalar _MaximumScalar _npi_maximum_scalar", Maximum),
      scalar("_minimum_scalar _MinimumScalar _npi_minimum_scalar", Minimum),
      scalar("_hypot_scalar _HypotScalar _npi_hypot_scalar", Hypot),
      scalar("_npi_arctan2_scalar", Arctan2),
      scalar("_npi_bitwise_and_scalar", BitwiseAnd),
      scalar("_npi_bitwise_left_shift_scalar", ShiftLeft),
      scalar("_npi_bitwise_or_scalar", BitwiseOr),
      scalar("_npi_bitwise_right_shift_scalar", ShiftRight),
      scalar("_npi_bitwise_xor_scalar", BitwiseXor),
      scalar("_npi_copysign_scalar", Copysign),
      scalar("_npi_floor_divide_scalar", FloorDiv),
      scalar("_npi_fmax_scalar", Fmax),
      scalar("_npi_fmin_scalar", Fmin),
      scalar("_npi_fmod_scalar", Fmod),
      scalar("_npi_gcd_scalar", Gcd),
      scalar("_npi_lcm_scalar", Lcm),
      scalar("_npi_ldexp_scalar", Ldexp),
      scalar("_npi_logaddexp_scalar", LogAddExp),
      scalar("_equal_scalar _EqualScalar _npi_equal_scalar", Equal),
      scalar("_not_equal_scalar _NotEqualScalar _npi_not_equal_scalar", NotEqual),
      scalar("_greater_scalar _GreaterScalar _npi_greater_scalar", Greater),
      scalar("_greater_equal_scalar _GreaterEqualScalar _npi_greater_equal_scalar", GreaterEqual),
      scalar("_lesser_scalar _LesserScalar _npi_less_scalar", Lesser),
      scalar("_lesser_equal_scalar _LesserEqualScalar _npi_less_equal_scalar", LesserEqual),
      scalar("_logical_and_scalar _LogicalAndScalar _npi_logical_and_scalar", LogicalAnd),
      scalar("_logical_or_scalar _LogicalOrScalar _npi_logical_or_scalar", LogicalOr),
      scalar("_logical_xor_scalar _LogicalXorScalar _npi_logical_xor_scalar", LogicalXor),

      reversed("_rminus_scalar _RMinusScalar _npi_rsubtract_scalar", Sub),
      reversed("_rdiv_scalar _RDivScalar _npi_rtrue_divide_scalar", Div),
      reversed("_rmod_scalar _RModScalar _npi_rmod_scalar", Mod),
      reversed("_rpower_scalar _RPowerScalar _npi_rpower_scalar", Power),
      reversed("_npi_rarctan2_scalar", Arctan2),
      reversed("_npi_rbitwise_left_shift_scalar", ShiftLeft),
      reversed("_npi_rbitwise_right_shift_scalar", ShiftRight),
      reversed("_npi_rcopysign_scalar", Copysign),
      reversed("_npi_rfloor_divide_scalar", FloorDiv),
      reversed("_npi_rfmod_scalar", Fmod),
      reversed("_npi_rldexp_scalar", Ldexp),
  };
}

Value numpyNot(Call &call) {
  return call.make<mx::ScalarOp>(BinaryKind::Equal, call.input(), 0.0, /*reversed=*/false,
                                 /*fractional=*/false, /*numpy=*/true);
}

} // namespace

std::vector<Operator> elementwiseOperators() {
  using enum Slot;
  std::vector<Operator> table = {
      {"_copy identity _copyto _npi_copyto _np_copy _npi_copy _CrossDeviceCopy cast_storage "
       "BlockGrad stop_gradient _npx_stop_gradient MakeLoss make_loss _contrib_gradientmultiplier",
       identity,
       {Through}},
      {"LinearRegressionOutput MAERegressionOutput SVMOutput", identity, {Through, Label}},
      {"IdentityAttachKLSparseReg _identity_with_attr_like_rhs", identity, {Through, Label}},
      {"LogisticRegressionOutput", logisticOutput, {Through, Label}},
      {"Dropout _npx_dropout", dropout, {Through}},
      {"Activation _npx_activation", activation, {Through}},
      {"LeakyReLU _npx_leaky_relu", leakyRelu, {Through, Weight}, leakyReluOutputs},
      {"clip _npi_clip", clip, {Through}},
      {"hard_sigmoid", hardSigmoid, {Through}},
      {"smooth_l1 _npx_smooth_l1", smoothL1, {Through}},
      {"_npi_logical_not", numpyNot, {Through}},
      {"_npi_around", around, {Through}},
      {"_npi_nan_to_num", nanToNum, {Through}},
      {"_contrib_quadratic", quadratic, {Through}},
      {"add_n ElementWiseSum _npx_add_n", addN, {Through, Through}},
      {"Cast cast _npi_cast _npx_cast", convert(false), {Through}},
      {"amp_cast _npi_amp_cast", convert(true), {Through}},
      {"amp_multicast _npi_amp_multicast", multicast, {}, multicastOutputs},
      {"where", where(false)},
      {"_npi_where", where(true)},
  };
  llvm::append_range(table, unaryOperators());
  llvm::append_range(table, binaryOperators());
  return table;
}

} // namespace remx::mxnet
