// Operators that read, build or mask the diagonals of matrices.

def MX_DiagonalKind : MX_Enum<"DiagonalKind", "what is done with a diagonal", [
  "Extract", "ExtractOrBuild", "Lower", "Upper", "Fill", "FillWrapped"
]>;

def MX_DiagonalOp : MX_Op<"diagonal", "$kind operands `offset` $offset `axes` $first `,` $second"> {
  let summary = "Works on the diagonal that lies `offset` above the main one of two axes";
  let description = [{
    `extract` replaces the axes by a last one that holds the diagonal, and `extract_or_build` also
    turns a vector into a matrix. `lower` and `upper` keep one side of the diagonal and zero the
    other; they take a vector as every row of a square matrix.

    `fill` cycles `values` over the main diagonal of all axes, and `fill_wrapped` starts it again
    further down a tall matrix.
  }];
  let arguments = (ins MX_DiagonalKind:$kind, MX_Tensor:$input, Optional<MX_Tensor>:$values,
                       MX_Int:$offset, MX_Int:$first, MX_Int:$second);
  let hasVerifier = 1;
}
