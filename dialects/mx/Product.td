// Matrix products.

def MX_FullyConnectedOp : MX_Op<"fully_connected", "operands `units` $units (`flatten` $flatten^)?"> {
  let summary = "input * transpose(weight) + bias";
  let description = [{ It contracts the last axis, or with `flatten` all but the first. }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$weight, Optional<MX_Tensor>:$bias,
                       MX_Int:$units, UnitAttr:$flatten);
}

class MX_ProductOp<string mnemonic> : MX_Op<mnemonic, [{
    operands (`transpose_a` $transposeA^)? (`transpose_b` $transposeB^)? (`numpy` $numpy^)? }]> {
  let arguments = (ins MX_Tensor:$lhs, MX_Tensor:$rhs, UnitAttr:$transposeA, UnitAttr:$transposeB,
                       UnitAttr:$numpy);
}

def MX_DotOp : MX_ProductOp<"dot"> {
  let summary = "Contracts one axis of each input; the others keep their order";
  let description = [{
    The axes are the last of `lhs` and the first of `rhs`, or the opposite ones when transposed.
    With `numpy` that of `rhs` is its last but one, and two vectors give a result of rank 0.
  }];
  let extraClassDeclaration = [{
    size_t getLhsAxis(size_t rank) { return getTransposeA() ? 0 : rank - 1; }
    size_t getRhsAxis(size_t rank) {
      if (getNumpy() && rank > 1)
        return rank - 2;
      return getTransposeB() ? rank - 1 : 0;
    }
  }];
}

def MX_BatchDotOp : MX_ProductOp<"batch_dot"> {
  let summary = "Multiplies the matrices in the last two axes; with `numpy` the others broadcast";
}
