// Imports linear algebra. Whatever is a product becomes `mx.batch_dot`.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::BinaryKind;
using mx::Decomposition;
using mx::MatrixPart;

Value transposeIf(Call &call, bool condition, Value matrices) {
  return condition ? call.make<mx::SwapAxesOp>(matrices, -2, -1) : matrices;
}

/// The first input, transposed if the attribute `lower` says that its upper triangle counts.
Value lowerInput(Call &call) { return transposeIf(call, !call.flag("lower", true), call.input()); }

ValueRange decompose(Call &call, Decomposition kind, Value matrices) {
  bool numpy = call.graph.numpyShapes || StringRef(call.node.op).starts_with("_npi_");
  return call.builder
      .create<mx::DecomposeOp>(call.unknowns(mx::DecomposeOp::countResults(kind)), kind, matrices,
                               numpy)
      .getResults();
}

template <Decomposition kind>
Outputs factors(Call &call) {
  return decompose(call, kind, call.input());
}

template <size_t count>
std::vector<std::string> numbered(const Node &) {
  return numberedOutputs(count);
}

template <MatrixPart kind>
Value matrixPart(Call &call) {
  int64_t offset = call.integer("offset", 0);
  bool isTriangle = kind == MatrixPart::ExtractTriangle || kind == MatrixPart::MakeTriangle;
  bool isUpper = (isTriangle && !call.flag("lower", true) && offset == 0) || offset > 0;
  bool extracts = kind == MatrixPart::ExtractDiagonal || kind == MatrixPart::ExtractTriangle;
  Value part = call.make<mx::MatrixPartOp>(
      kind, transposeIf(call, isUpper && extracts, call.input()), std::abs(offset));
  return transposeIf(call, isUpper && !extracts, part);
}

Value sumLogDiagonal(Call &call) {
  Value diagonal = call.make<mx::MatrixPartOp>(MatrixPart::ExtractDiagonal, call.input(), 0);
  return call.make<mx::ReduceOp>(mx::ReduceKind::Sum,
                                 call.make<mx::UnaryOp>(mx::UnaryKind::Log, diagonal),
                                 call.builder.getDenseI64ArrayAttr(-1));
}

Value cholesky(Call &call) {
  Value factor = decompose(call, Decomposition::Cholesky, lowerInput(call))[0];
  return transposeIf(call, !call.flag("lower", true), factor);
}

Value inverseFromCholesky(Call &call) {
  Value inverse = call.make<mx::SolveOp>(lowerInput(call), /*sides=*/Value(), /*lower=*/true);
  return call.make<mx::BatchDotOp>(inverse, inverse, /*transposeA=*/true);
}

/// Whether the operand of `trmm` or `trsm` is the transpose of `lowerInput`.
bool isUpperOperand(Call &call) { return call.flag("transpose") == call.flag("lower", true); }

Value triangularProduct(Call &call) {
  Value triangle = call.make<mx::MatrixPartOp>(MatrixPart::KeepTriangle, lowerInput(call), 0);
  triangle = transposeIf(call, isUpperOperand(call), triangle);
  Value product = call.flag("rightside") ? call.make<mx::BatchDotOp>(call.input(1), triangle)
                                         : call.make<mx::BatchDotOp>(triangle, call.input(1));
  return call.scale(product, call.real("alpha", 1));
}

Value triangularSolve(Call &call) {
  // X * A = B is the transpose of a system with the matrix on the left.
  bool isRight = call.flag("rightside");
  Value solution =
      call.make<mx::SolveOp>(lowerInput(call), transposeIf(call, isRight, call.input(1)),
                             /*lower=*/true, /*transposed=*/isUpperOperand(call) != isRight);
  return call.scale(transposeIf(call, isRight, solution), call.real("alpha", 1));
}

Value symmetricProduct(Call &call) {
  bool transposed = call.flag("transpose");
  return call.scale(call.make<mx::BatchDotOp>(call.input(), call.input(), transposed, !transposed),
                    call.real("alpha", 1));
}

Outputs lq(Call &call) {
  ValueRange qr = decompose(call, Decomposition::Qr, transposeIf(call, true, call.input()));
  return ValueRange{transposeIf(call, true, qr[0]), transposeIf(call, true, qr[1])};
}

Outputs eigenvectorsAsRows(Call &call) {
  ValueRange eigen = decompose(call, Decomposition::SymmetricEigen, call.input());
  return ValueRange{transposeIf(call, true, eigen[1]), eigen[0]};
}

Outputs symmetricEigen(Call &call) {
  bool isUpper = call.choice<bool>("UPLO", {{"L", false}, {"U", true}}, "L");
  return decompose(call, Decomposition::SymmetricEigen, transposeIf(call, isUpper, call.input()));
}

Value symmetricEigenvalues(Call &call) { return symmetricEigen(call)[0]; }
Value eigenvalues(Call &call) { return factors<Decomposition::Eigen>(call)[0]; }

Value determinant(Call &call) {
  Outputs parts = factors<Decomposition::Determinant>(call);
  return call.binary(BinaryKind::Mul, parts[0],
                     call.make<mx::UnaryOp>(mx::UnaryKind::Exp, parts[1]));
}

template <bool hasSides>
Value solve(Call &call) {
  return call.make<mx::SolveOp>(call.input(), call.inputIf(hasSides, 1));
}

Value tensorInverse(Call &call) {
  int64_t split = call.integer("ind", 2);
  call.demand("ind", split > 0);
  return call.make<mx::TensorSolveOp>(call.input(), /*side=*/Value(), split, Ints());
}

Value tensorSolve(Call &call) {
  return call.make<mx::TensorSolveOp>(call.input(), call.input(1), /*split=*/0,
                                      call.tuple("a_axes", Ints()));
}

template <bool cutoffIsInput>
Value pseudoInverse(Call &call) {
  // It only promises that the matrix is symmetric, and MXNet does not read it.
  call.ignore({"hermitian"});
  auto combine = [&](BinaryKind kind, Value lhs, Value rhs) {
    return call.make<mx::BinaryOp>(kind, lhs, rhs, /*broadcast=*/true, /*numpy=*/true);
  };
  ValueRange svd = decompose(call, Decomposition::Svd, call.input());
  Value largest = call.slice(svd[1], -1, 0, 1);
  Value cutoff = cutoffIsInput ? combine(BinaryKind::Mul, largest,
                                         call.make<mx::ExpandDimsOp>(call.input(1), -1))
                               : call.scale(largest, call.real("rcond", 1e-15));
  Value inverses = call.make<mx::WhereOp>(combine(BinaryKind::Greater, svd[1], cutoff),
                                          call.make<mx::UnaryOp>(mx::UnaryKind::Reciprocal, svd[1]),
                                          call.scale(svd[1], 0), /*numpy=*/true);
  Value scaled = combine(BinaryKind::Mul, svd[2], call.make<mx::ExpandDimsOp>(inverses, -1));
  return call.make<mx::BatchDotOp>(scaled, svd[0], /*transposeA=*/true, /*transposeB=*/true);
}

/// MXNet's Python passes NumPy's epsilons, which are the only ones that remx uses.
void demandStandardEpsilons(Call &call) {
  for (auto [key, epsilon] : {std::pair("finfoEps32", 0x1p-23), std::pair("finfoEps64", 0x1p-52)})
    call.demand(key, std::abs(call.real(key, 0) / epsilon - 1) < 1e-4);
}

Outputs leastSquares(Call &call) {
  FloatAttr cutoff = call.builder.getF64FloatAttr(call.real("rcond", -1));
  call.ignore({"finfoEps32", "finfoEps64"});
  if (call.flag("new_default")) {
    demandStandardEpsilons(call);
    cutoff = nullptr;
  }
  return {
      call.builder.create<mx::LeastSquaresOp>(call.unknowns(4), call.input(), call.input(1), cutoff)
          .getResults()};
}

template <bool hasTolerance>
Value matrixRank(Call &call) {
  call.ignore({"hermitian"});
  if (!hasTolerance)
    demandStandardEpsilons(call);
  return call.make<mx::MatrixRankOp>(call.input(), call.inputIf(hasTolerance, 1));
}

} // namespace

std::vector<Operator> linearAlgebraOperators() {
  using enum Decomposition;
  using enum MatrixPart;
  return {
      {"_linalg_extractdiag linalg_extractdiag", matrixPart<ExtractDiagonal>},
      {"_linalg_makediag linalg_makediag", matrixPart<MakeDiagonal>},
      {"_linalg_extracttrian linalg_extracttrian", matrixPart<ExtractTriangle>},
      {"_linalg_maketrian linalg_maketrian", matrixPart<MakeTriangle>},
      {"_linalg_sumlogdiag linalg_sumlogdiag", sumLogDiagonal},
      {"_linalg_trmm linalg_trmm", triangularProduct},
      {"_linalg_trsm linalg_trsm", triangularSolve},
      {"_linalg_syrk linalg_syrk", symmetricProduct},
      {"_linalg_potrf linalg_potrf _npi_cholesky", cholesky},
      {"_linalg_potri linalg_potri", inverseFromCholesky},
      {"_linalg_inverse linalg_inverse _npi_inv", solve<false>},
      {"_npi_solve", solve<true>},
      {"_npi_tensorinv", tensorInverse},
      {"_npi_tensorsolve", tensorSolve},
      {"_linalg_det linalg_det _npi_det", determinant, {}, numbered<1>},
      {"_linalg_slogdet linalg_slogdet _npi_slogdet", factors<Determinant>, {}, numbered<2>},
      {"_linalg_gelqf linalg_gelqf", lq, {}, numbered<2>},
      {"_npi_qr", factors<Qr>, {}, numbered<2>},
      {"_linalg_syevd", eigenvectorsAsRows, {}, numbered<2>},
      {"_npi_eigh", symmetricEigen, {}, numbered<2>},
      {"_npi_eigvalsh", symmetricEigenvalues},
      {"_npi_eig", factors<Eigen>, {}, numbered<2>},
      {"_npi_eigvals", eigenvalues},
      {"_npi_svd", factors<Svd>, {}, numbered<3>},
      {"_npi_pinv", pseudoInverse<true>},
      {"_npi_pinv_scalar_rcond", pseudoInverse<false>},
      {"_npi_lstsq", leastSquares, {}, numbered<4>},
      {"_npi_matrix_rank", matrixRank<true>},
      {"_npi_matrix_rank_none_tol", matrixRank<false>},
  };
}

} // namespace remx::mxnet
