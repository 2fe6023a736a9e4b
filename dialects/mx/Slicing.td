// Operators that cut tensors apart, join them, or add a border.

def MX_SliceOp : MX_Op<"slice", [{
    operands `axis` $axis (`from` $begin^)? (`to` $end^)? `step` $step (`strict` $strict^)? }]> {
  let summary = "A Python slice of one axis";
  let description = [{ With `strict`, a bound outside the axis is an error instead of clamped. }];
  let arguments = (ins MX_Tensor:$input, MX_Int:$axis, OptionalAttr<MX_Int>:$begin,
                       OptionalAttr<MX_Int>:$end, MX_Int:$step, UnitAttr:$strict);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The first position taken from an axis of `extent`, and the one at which the steps stop.
    Range getBounds(const nn::Expr &extent);
  }];
}

def MX_SliceLikeOp : MX_Op<"slice_like", "operands `axes` $axes"> {
  let summary = "Cuts axes, by default all, down to the extents of another tensor";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$like, MX_Ints:$axes);
}

def MX_CropOp : MX_Op<"crop", "operands `size` $size `offset` $offset (`center` $center^)?"> {
  let summary = "Cuts (N, C, H, W) to `size`, or to the height and width of another tensor";
  let arguments = (ins MX_Tensor:$input, Optional<MX_Tensor>:$like, MX_Ints:$size, MX_Ints:$offset,
                       UnitAttr:$center);
  let hasVerifier = 1;
}

def MX_SplitOp : MX_Op<"split", [{
    operands `axis` $axis (`starts` $starts^)? (`uneven` $uneven^)? (`squeeze` $squeeze^)?
    (`horizontal` $horizontal^)? }]> {
  let summary = "Cuts an axis into one piece for each result";
  let description = [{
    The pieces begin at `starts`, or are equal. With `uneven`, the first ones may be one longer.
    `squeeze` drops the axis, which must then have extent 1 in each piece. With `horizontal`, a
    vector is cut along its only axis.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Int:$axis, OptionalAttr<MX_Ints>:$starts,
                       UnitAttr:$uneven, UnitAttr:$squeeze, UnitAttr:$horizontal);
  let results = (outs Variadic<MX_Tensor>:$pieces);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The part of an axis of `extent` that goes to result number `piece`.
    Range getPiece(int64_t piece, const nn::Expr &extent);
  }];
}

def MX_ConcatOp : MX_Op<"concat", "operands `axis` $axis (`horizontal` $horizontal^)?"> {
  let summary = "Joins tensors along an axis; with `horizontal`, vectors along their only one";
  let arguments = (ins Variadic<MX_Tensor>:$parts, MX_Int:$axis, UnitAttr:$horizontal);
  let hasVerifier = 1;
}

def MX_InsertOp : MX_Op<"insert", "operands `axis` $axis"> {
  let summary = "Puts slices in front of the given positions of an axis, as NumPy's `insert` does";
  let description = [{
    `values` broadcasts to one slice for each position, or brings any number for a single one. If
    that has rank 0, they lie along the first axis of `values`.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$values, MX_Tensor:$positions, MX_Int:$axis);
}

def MX_PadMode : MX_Enum<"PadMode", "what fills a border", [
  "Constant", "Edge", "Reflect", "Symmetric"
]>;

def MX_PadOp : MX_Op<"pad", "$mode operands `width` $width `value` $value (`numpy` $numpy^)?"> {
  let summary = "Adds a border; `width` holds the amounts before and after each axis";
  let description = [{ With `numpy`, a mirrored border may be wider than the input. }];
  let arguments = (ins MX_PadMode:$mode, MX_Tensor:$input, MX_Ints:$width, MX_Real:$value,
                       UnitAttr:$numpy);
  let hasVerifier = 1;
}
