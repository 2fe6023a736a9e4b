// Imports matrix products.
#include "frontends/mxnet/Tensor.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value fullyConnected(Call &call) {
  return call.make<mx::FullyConnectedOp>(call.input(), call.input(1),
                                         call.inputIf(!call.flag("no_bias"), 2),
                                         call.integer("num_hidden"), call.flag("flatten", true));
}

template <typename Op, bool numpy>
Value product(Call &call) {
  call.ignore({"forward_stype"});
  return call.make<Op>(call.input(), call.input(1), call.flag("transpose_a"),
                       call.flag("transpose_b"), numpy);
}

Value gemm2(Call &call) {
  // `axis` is that of the rows; the columns are always last.
  int64_t axis = call.integer("axis", -2);
  call.demand("axis", axis != -1);
  auto swapRows = [&](Value matrices) {
    return axis == -2 ? matrices : call.make<mx::SwapAxesOp>(matrices, axis, -2);
  };
  Value lhs = swapRows(call.input());
  Value product = call.make<mx::BatchDotOp>(lhs, swapRows(call.input(1)), call.flag("transpose_a"),
                                            call.flag("transpose_b"));
  return call.scale(swapRows(product), call.real("alpha", 1));
}

Value gemm(Call &call) {
  return call.sum({gemm2(call), call.scale(call.input(2), call.real("beta", 1))});
}

Value einsum(Call &call, StringRef equation, ValueRange factors) {
  return call.make<mx::ContractOp>(mx::ContractionKind::Einsum, factors,
                                   call.builder.getStringAttr(equation), DenseI64ArrayAttr(),
                                   DenseI64ArrayAttr());
}

Value einsumOfInputs(Call &call) {
  call.ignore({"subscripts", "optimize"});
  return einsum(call, call.node.find("subscripts").value_or(""), call.inputs());
}

Value contractTwo(Call &call, mx::ContractionKind kind, const Ints &lhsAxes, const Ints &rhsAxes) {
  return call.make<mx::ContractOp>(kind, ValueRange{call.input(), call.input(1)}, StringAttr(),
                                   call.builder.getDenseI64ArrayAttr(lhsAxes),
                                   call.builder.getDenseI64ArrayAttr(rhsAxes));
}

Value tensordot(Call &call) {
  Ints lhsAxes = call.tuple("a_axes_summed");
  return contractTwo(call, mx::ContractionKind::Tensordot, lhsAxes, call.tuple("b_axes_summed"));
}

Value tensordotOfEnds(Call &call) {
  int64_t count = std::clamp<int64_t>(call.integer("axes"), 0, 32);
  call.demand("axes", count == call.integer("axes"));
  return contractTwo(call, mx::ContractionKind::Tensordot,
                     llvm::to_vector<4>(llvm::seq<int64_t>(-count, 0)),
                     llvm::to_vector<4>(llvm::seq(count)));
}

Value kron(Call &call) { return contractTwo(call, mx::ContractionKind::Kron, {}, {}); }

Value khatriRao(Call &call) {
  Value product = call.inputs().front();
  for (Value factor : call.inputs().drop_front())
    product = call.reshape(einsum(call, "ik,jk->ijk", {product, factor}), {mx::Merge, mx::Copy});
  return product;
}

Value cross(Call &call) {
  auto vectors = [&](size_t position, StringRef key) {
    return Tensor::input(call, position)
        .arrange(mx::Arrangement::Move, {call.integer(key, -1)}, {-1});
  };
  Tensor lhs = vectors(0, "axisa");
  return lhs.apply<mx::CrossOp>(vectors(1, "axisb"), call.integer("axisc", -1));
}

Value polyval(Call &call) { return call.make<mx::PolyvalOp>(call.input(), call.input(1)); }

/// The last axis of `tensor`, of shape (T, N, heads * `parts` * d), interleaves projections head by
/// head. Returns one of them as (N, heads, T, d).
Value projection(Call &call, Value tensor, int64_t part, int64_t parts) {
  int64_t heads = call.integer("heads");
  if (heads <= 0)
    call.demand("heads", !call.has("heads"));
  Value split = call.reshape(tensor, {mx::Copy, mx::Copy, heads, parts, mx::Infer});
  Value chosen =
      call.reshape(call.slice(split, 3, part, part + 1), {mx::Copy, mx::Copy, mx::Copy, mx::Merge});
  return call.transpose(chosen, {1, 2, 0, 3});
}

/// Scaled scores of shape (N * heads, Tq, Tk).
Value score(Call &call, Value queries, Value keys) {
  Value scaled = call.make<mx::UnaryOp>(mx::UnaryKind::DivSqrtDim, queries);
  Value scores = call.make<mx::BatchDotOp>(scaled, keys, /*transposeA=*/false, /*transposeB=*/true);
  return call.reshape(scores, {mx::Merge, mx::CopyRest});
}

/// The values weighted by the second input, of shape (Tq, N, heads * d).
Value attend(Call &call, Value values) {
  Value weights =
      call.reshape(call.input(1), {mx::Split, mx::Infer, call.integer("heads"), mx::CopyRest});
  Value mixed = call.make<mx::BatchDotOp>(weights, values);
  return call.reshape(call.transpose(mixed, {2, 0, 1, 3}), {mx::Copy, mx::Copy, mx::Merge});
}

Value selfScores(Call &call) {
  return score(call, projection(call, call.input(), 0, 3), projection(call, call.input(), 1, 3));
}

Value crossScores(Call &call) {
  return score(call, projection(call, call.input(), 0, 1), projection(call, call.input(1), 0, 2));
}

Value selfValues(Call &call) { return attend(call, projection(call, call.input(), 2, 3)); }
Value crossValues(Call &call) { return attend(call, projection(call, call.input(), 1, 2)); }

} // namespace

std::vector<Operator> productOperators() {
  using enum Slot;
  return {
      {"FullyConnected _npx_fully_connected", fullyConnected, {Data, Weight, Weight}},
      {"dot", product<mx::DotOp, false>},
      {"_np_dot _npi_dot", product<mx::DotOp, true>},
      {"batch_dot _npx_batch_dot", product<mx::BatchDotOp, false>},
      {"_npi_matmul", product<mx::BatchDotOp, true>},
      {"_npi_einsum", einsumOfInputs},
      {"_npi_tensordot", tensordot},
      {"_npi_tensordot_int_axes", tensordotOfEnds},
      {"_npi_kron", kron},
      {"khatri_rao", khatriRao},
      {"_npi_cross", cross},
      {"_npi_polyval", polyval},
      {"_linalg_gemm2 linalg_gemm2", gemm2},
      {"_linalg_gemm linalg_gemm", gemm},
      {"_contrib_interleaved_matmul_selfatt_qk _npx_interleaved_matmul_selfatt_qk", selfScores},
      {"_contrib_interleaved_matmul_selfatt_valatt _npx_interleaved_matmul_selfatt_valatt",
       selfValues},
      {"_contrib_interleaved_matmul_encdec_qk _npx_interleaved_matmul_encdec_qk", crossScores},
      {"_contrib_interleaved_matmul_encdec_valatt _npx_interleaved_matmul_encdec_valatt",
       crossValues},
  };
}

} // namespace remx::mxnet
