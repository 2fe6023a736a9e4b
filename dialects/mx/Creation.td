// Operators that read no elements. In a declared shape, -1 is an extent that consumers decide.

def MX_WeightOp : MX_Op<"weight", "$name (`shape` $shape^)? `of` $dtype"> {
  let summary = "A weight of a graph that was imported without its parameter file";
  let description = [{ Without `shape`, even its rank comes from its consumers. }];
  let arguments = (ins StrAttr:$name, OptionalAttr<MX_Ints>:$shape, MX_DType:$dtype);
}

def MX_FillOp : MX_Op<"fill", "$value `shape` $shape `of` $dtype"> {
  let summary = "A tensor of one value";
  let description = [{
    ```mlir
    %state = mx.fill 0.0 shape [-1, 40] of f32 : () -> !mx.unknown
    ```
  }];
  let arguments = (ins MX_Real:$value, MX_Ints:$shape, MX_DType:$dtype);
}

def MX_FillLikeOp : MX_Op<"fill_like", "$input `,` $value"> {
  let summary = "A tensor of one value, with the shape and type of another";
  let arguments = (ins MX_Tensor:$input, MX_Real:$value);
}

def MX_ArangeOp : MX_Op<"arange",
    "`from` $start `step` $step `repeat` $repeat `length` $length `of` $dtype"> {
  let summary = "A vector of evenly spaced values, each `repeat` times over";
  let arguments = (ins MX_Real:$start, MX_Real:$step, MX_Int:$repeat, MX_Int:$length,
                       MX_DType:$dtype);
  let hasVerifier = 1;
}

def MX_ArangeLikeOp : MX_Op<"arange_like",
    "operands `from` $start `step` $step `repeat` $repeat (`axis` $axis^)?"> {
  let summary = "Evenly spaced values that fill the shape of a tensor, or one of its axes";
  let arguments = (ins MX_Tensor:$input, MX_Real:$start, MX_Real:$step, MX_Int:$repeat,
                       OptionalAttr<MX_Int>:$axis);
  let hasVerifier = 1;
}

def MX_ShapeArrayOp : MX_Op<"shape_array", "operands"> {
  let summary = "The extents of a tensor, as a vector of int64";
  let arguments = (ins MX_Tensor:$input);
}

def MX_MeasureOp : MX_Op<"measure", "operands"> {
  let summary = "Zeros whose extents are the elements of a vector of int64";
  let description = [{ Each extent is a new symbol, clamped to the range that extents may have. }];
  let arguments = (ins MX_Tensor:$extents);
}
