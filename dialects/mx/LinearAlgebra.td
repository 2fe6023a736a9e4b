// Operators on the matrices in the last two axes. Those that factorise one give float32 if all their
// inputs are, and otherwise float64. Upper triangles are imported as the transposes of lower ones.

def MX_MatrixPart : MX_Enum<"MatrixPart", "what to do with a diagonal or a triangle", [
  "ExtractDiagonal", "MakeDiagonal", "ExtractTriangle", "MakeTriangle", "KeepTriangle"
]>;

def MX_MatrixPartOp : MX_Op<"matrix_part", "$kind operands `below` $below"> {
  let summary = "Moves a diagonal, or the triangle under it, between a square matrix and a vector";
  let description = [{
    The diagonal is `below` rows under the main one. A triangle is packed row by row, and
    `keep_triangle` leaves it in place. The rest of a matrix that is made is zero.
  }];
  let arguments = (ins MX_MatrixPart:$kind, MX_Tensor:$input, MX_Int:$below);
}

def MX_Decomposition : MX_Enum<"Decomposition", "a factorisation", [
  "Cholesky", "Determinant", "Eigen", "SymmetricEigen", "Qr", "Svd"
]>;

def MX_DecomposeOp : MX_Op<"decompose", "$kind operands (`numpy` $numpy^)?"> {
  let summary = "Factorises matrices";
  let description = [{
    | Kind | Results |
    |---|---|
    | `cholesky` | The lower factor, from the lower triangle |
    | `determinant` | Its sign and the logarithm of its magnitude; at least (1) without `numpy` |
    | `eigen` | The values, which must be real, and the vectors as columns |
    | `symmetric_eigen` | The same in ascending order, from the lower triangle |
    | `qr` | Q and R, thin |
    | `svd` | U, the values and the transpose of V, thin |

    The largest element of each eigenvector, and of each column of V, is positive.
  }];
  let arguments = (ins MX_Decomposition:$kind, MX_Tensor:$input, UnitAttr:$numpy);
  let results = (outs Variadic<MX_Tensor>:$factors);
  let extraClassDeclaration = [{
    static size_t countResults(Decomposition kind) {
      return kind == Decomposition::Cholesky ? 1 : kind == Decomposition::Svd ? 3 : 2;
    }
  }];
  let hasVerifier = 1;
}

def MX_SolveOp : MX_Op<"solve", "operands (`lower` $lower^)? (`transposed` $transposed^)?"> {
  let summary = "The X for which matrix * X = sides; without those, the inverse";
  let description = [{
    Sides with one axis fewer than the matrices are vectors. With `lower`, the matrix is its lower
    triangle, or if `transposed`, the transpose of that.
  }];
  let arguments = (ins MX_Tensor:$matrix, Optional<MX_Tensor>:$sides, UnitAttr:$lower,
                       UnitAttr:$transposed);
}

def MX_TensorSolveOp : MX_Op<"tensor_solve", "operands `split` $split `last` $last"> {
  let summary = "`mx.solve` for one matrix whose rows and columns each span several axes";
  let description = [{
    The axes in `last` are first moved to the end. The rows then span as many axes as the side has,
    or for an inverse, `split`.
  }];
  let arguments = (ins MX_Tensor:$matrix, Optional<MX_Tensor>:$side, MX_Int:$split, MX_Ints:$last);
  let extraClassDeclaration = [{
    ::llvm::SmallVector<int64_t> getPermutation(size_t rank);
    size_t countRowAxes(size_t rank, size_t sideRank);
  }];
}

def MX_LeastSquaresOp : MX_Op<"least_squares", "operands (`cutoff` $cutoff^)?"> {
  let summary = "NumPy's `lstsq`";
  let description = [{
    Singular values count as zero up to `cutoff` times the largest; by default, the type's epsilon
    times the longer side. There are residuals only for a tall matrix of full rank.
  }];
  let arguments = (ins MX_Tensor:$matrix, MX_Tensor:$sides, OptionalAttr<F64Attr>:$cutoff);
  let results = (outs MX_Tensor:$solution, MX_Tensor:$residuals, MX_Tensor:$rank,
                      MX_Tensor:$singularValues);
}

def MX_MatrixRankOp : MX_Op<"matrix_rank", "operands"> {
  let summary = "The number of singular values above a tolerance, as int64";
  let description = [{
    The tolerance broadcasts with the batch, and its default is that of `mx.least_squares`.
  }];
  let arguments = (ins MX_Tensor:$input, Optional<MX_Tensor>:$tolerance);
}
