// Sorting. Equal elements keep their order, and NaN counts as greater than any number.

def MX_TopOp : MX_Op<"top", "operands `axis` $axis `count` $count (`ascending` $ascending^)?"> {
  let summary = "The first `count` elements along an axis once sorted, and their int64 positions";
  let description = [{ A `count` below 1 means all. }];
  let arguments = (ins MX_Tensor:$input, MX_Int:$axis, MX_Int:$count, UnitAttr:$ascending);
  let results = (outs MX_Tensor:$values, MX_Tensor:$indices);
}

def MX_MarkOp : MX_Op<"mark", "operands `axis` $axis"> {
  let summary = "Zeros like the input, with ones along an axis at the positions that `mx.top` gave";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$indices, MX_Int:$axis);
}
