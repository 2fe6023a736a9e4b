// Matrix products.

def MX_FullyConnectedOp : MX_Op<"fully_connected",
    "operands `units` $units (`flatten` $flatten^)? (`integer` $integer^)?"> {
  let summary = "input * transpose(weight) + bias";
  let description = [{
    It contracts the last axis, or with `flatten` all but the first. `integer` is as for
    `mx.convolution`.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$weight, Optional<MX_Tensor>:$bias,
                       MX_Int:$units, UnitAttr:$flatten, UnitAttr:$integer);
}

class MX_ProductOp<string mnemonic> : MX_Op<mnemonic, [{
    operands (`transpose_a` $transposeA^)? (`transpose_b` $transposeB^)? (`numpy` $numpy^)? }]> {
  let arguments = (ins MX_Tensor:$lhs, MX_Tensor:$rhs, UnitAttr:$transposeA, UnitAttr:$transposeB,
                       UnitAttr:$numpy);
  let extraClassDeclaration = [{
    /// The axes that `mx.dot` contracts.
    size_t getLhsAxis(size_t rank) { return getTransposeA() ? 0 : rank - 1; }
    size_t getRhsAxis(size_t rank) {
      if (getNumpy() && rank > 1)
        return rank - 2;
      return getTransposeB() ? rank - 1 : 0;
    }
  }];
}

def MX_DotOp : MX_ProductOp<"dot"> {
  let summary = "Contracts one axis of each input; the others keep their order";
  let description = [{
    The axes are the last of `lhs` and the first of `rhs`, or the opposite ones when transposed.
    With `numpy` that of `rhs` is its last but one, two vectors give a result of rank 0, and an
    input of rank 0 scales the other.
  }];
}

def MX_BatchDotOp : MX_ProductOp<"batch_dot"> {
  let summary = "Multiplies the matrices in the last two axes; with `numpy` the others broadcast";
  let description = [{ With `numpy` and a vector it is `mx.dot`. }];
}

def MX_ContractionKind : MX_Enum<"ContractionKind", "how the axes of a product pair up", [
  "Einsum", "Tensordot", "Kron"
]>;

def MX_ContractOp : MX_Op<"contract",
    "$kind operands (`as` $equation^)? (`axes` $lhsAxes^ `with` $rhsAxes)?"> {
  let summary = "A sum of products, as NumPy's function of that name defines it";
  let description = [{
    ```mlir
    %y = mx.contract einsum %a, %b as "...ij,jk->...ik" : (!t, !t) -> !t
    %z = mx.contract tensordot %a, %b axes [-1] with [0] : (!t, !t) -> !t
    ```
  }];
  let arguments = (ins MX_ContractionKind:$kind, Variadic<MX_Tensor>:$factors,
                       OptionalAttr<StrAttr>:$equation, OptionalAttr<MX_Ints>:$lhsAxes,
                       OptionalAttr<MX_Ints>:$rhsAxes);
  let hasVerifier = 1;
}

def MX_CrossOp : MX_Op<"cross", "operands `axis` $axis"> {
  let summary = "Cross products of the vectors in the last axes; the other axes broadcast";
  let description = [{
    A vector of two elements lies in the plane. Two such give a number, and any others a vector
    along `axis`.
  }];
  let arguments = (ins MX_Tensor:$lhs, MX_Tensor:$rhs, MX_Int:$axis);
}

def MX_PolyvalOp : MX_Op<"polyval", "operands"> {
  let summary = "A polynomial of each element; the highest power's coefficient comes first";
  let arguments = (ins MX_Tensor:$coefficients, MX_Tensor:$input);
}
