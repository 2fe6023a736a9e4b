// Transforms along the last axis.

def MX_FourierOp : MX_Op<"fourier", "operands (`inverse` $inverse^)?"> {
  let summary = "The discrete Fourier transform of real numbers, as real and imaginary parts in turn";
  let description = [{
    The `inverse` takes such pairs and gives the real parts. It does not divide by the length.
  }];
  let arguments = (ins MX_Tensor:$input, UnitAttr:$inverse);
}

def MX_CountSketchOp : MX_Op<"count_sketch", "operands `size` $size"> {
  let summary = "Adds each element, times its sign, to the one of `size` sums that its hash names";
  let description = [{ The hashes and signs are (1, D). A hash out of range drops its element. }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$hashes, MX_Tensor:$signs, MX_Int:$size);
}
