// Operators that write at or convert coordinates given by data. A coordinate may have any
// type, and is truncated toward zero.

def MX_ScatterOp : MX_Op<"scatter",
    "operands (`shape` $shape^)? (`adds` $adds^)? (`broadcast` $broadcast^)?"> {
  let summary = "Writes slices at coordinates that run along the first axis of the indices";
  let description = [{
    The rest of the result is `base`, or else zeros of `shape`. Indices of a rank below 2 address the
    first axis. Updates apply in order, and a coordinate out of range fails the run.
  }];
  let arguments = (ins MX_Tensor:$updates, MX_Tensor:$indices, Optional<MX_Tensor>:$base,
                       OptionalAttr<MX_Ints>:$shape, UnitAttr:$adds, UnitAttr:$broadcast);
  let hasVerifier = 1;
}

def MX_RavelOp : MX_Op<"ravel", "operands `shape` $shape (`inverse` $inverse^)?"> {
  let summary = "Turns coordinates along the first axis into row-major positions, or back";
  let description = [{ The first extent of `shape` plays no part. }];
  let arguments = (ins MX_Tensor:$input, MX_Ints:$shape, UnitAttr:$inverse);
  let hasVerifier = 1;
}

def MX_SliceAssignOp : MX_Op<"slice_assign",
    "operands `axis` $axis (`from` $begin^)? (`to` $end^)? `step` $step"> {
  let summary = "The input, with `values` in place of a Python slice of one axis";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$values, MX_Int:$axis,
                       OptionalAttr<MX_Int>:$begin, OptionalAttr<MX_Int>:$end, MX_Int:$step);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Range getBounds(const nn::Expr &extent) {
      return sliceBounds(getBegin(), getEnd(), getStep(), /*strict=*/false, extent);
    }
  }];
}
