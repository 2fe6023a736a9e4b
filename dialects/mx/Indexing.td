// Operators that read at positions given by data. An index may have any type: it is truncated
// toward zero, then clamped to its axis, or with `wrap` reduced modulo the extent.

def MX_TakeOp : MX_Op<"take", "operands `axis` $axis (`wrap` $wrap^)? (`masks` $masks^)?"> {
  let summary = "Replaces an axis by the slices that the indices name";
  let description = [{ With `masks`, boolean indices act as in `mx.boolean_mask`. }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$indices, MX_Int:$axis, UnitAttr:$wrap,
                       UnitAttr:$masks);
}

def MX_EmbeddingOp : MX_Op<"embedding", "operands `rows` $rows `columns` $columns"> {
  let summary = "Looks up the rows of a table";
  let arguments = (ins MX_Tensor:$indices, MX_Tensor:$table, MX_Int:$rows, MX_Int:$columns);
}

def MX_PickOp : MX_Op<"pick", "operands `axis` $axis (`keepdims` $keepdims^)? (`wrap` $wrap^)?"> {
  let summary = "Chooses one element along an axis for each position on the others";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$indices, MX_Int:$axis, UnitAttr:$keepdims,
                       UnitAttr:$wrap);
}

def MX_GatherNdOp : MX_Op<"gather_nd", "operands"> {
  let summary = "Reads at coordinates that run along the first axis of the indices";
  let description = [{ A negative coordinate counts from the end. }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$indices);
}

def MX_OneHotOp : MX_Op<"one_hot", "operands `depth` $depth `on` $on `off` $off `of` $dtype"> {
  let summary = "Appends an axis that is `on` at the index and `off` elsewhere";
  let arguments = (ins MX_Tensor:$indices, MX_Int:$depth, MX_Real:$on, MX_Real:$off,
                       MX_DType:$dtype);
}

def MX_BooleanMaskOp : MX_Op<"boolean_mask", "operands `axis` $axis"> {
  let summary = "Keeps the slices whose element in a vector is not zero";
  let description = [{ The number kept is a new symbol, whose value depends on the data. }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$mask, MX_Int:$axis);
}

def MX_MaskAssignOp : MX_Op<"mask_assign", "operands `axis` $axis"> {
  let summary = "Replaces the slices that a mask selects; it covers the axes from `axis` on";
  let description = [{
    `values` broadcasts to the input's shape with the mask's axes replaced by one, which runs over
    the selected slices. `counts` is the running count of those, as a vector.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$mask, MX_Tensor:$counts, MX_Tensor:$values,
                       MX_Int:$axis);
}

def MX_CoordinateKind : MX_Enum<"CoordinateKind", "whose coordinates are listed", [
  "All", "Nonzero", "Diagonal"
]>;

def MX_CoordinatesOp : MX_Op<"coordinates", "$kind operands"> {
  let summary = "Lists the coordinates of elements, as int64";
  let description = [{
    `all` appends an axis that holds each element's own. `nonzero` has a row for each such element,
    and their number is a new symbol. `diagonal` has a column for each element of the main diagonal.
  }];
  let arguments = (ins MX_CoordinateKind:$kind, MX_Tensor:$input);
}

def MX_CheckOp : MX_Op<"check", "operands `message` $message"> {
  let summary = "Passes a tensor on, and fails the run with `message` unless `faults` is empty";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$faults, StrAttr:$message);
}
