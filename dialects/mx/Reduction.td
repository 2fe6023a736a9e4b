// Operators that reduce whole axes.

def MX_ReduceKind : MX_Enum<"ReduceKind", "a reduction", [
  "Sum", "Mean", "Prod", "Max", "Min", "Nansum", "Nanprod", "Norm1", "Norm2", "Argmax", "Argmin"
]>;

def MX_ReduceOp : MX_Op<"reduce", [{
    $kind operands (`axes` $axes^)? (`exclude` $exclude^)? (`keepdims` $keepdims^)?
    (`numpy` $numpy^)? }]> {
  let summary = "Reduces the given axes, with `exclude` the others, and by default all";
  let description = [{
    Without `numpy` the result has the input's type, even for `argmax`, and at least the shape (1).
    With it, positions are int64 and the mean of integers is float32.
  }];
  let arguments = (ins MX_ReduceKind:$kind, MX_Tensor:$input, OptionalAttr<MX_Ints>:$axes,
                       UnitAttr:$exclude, UnitAttr:$keepdims, UnitAttr:$numpy);
  let extraClassDeclaration = [{
    bool reduces(size_t axis, size_t rank);
    bool givesPositions() {
      return getKind() == ReduceKind::Argmax || getKind() == ReduceKind::Argmin;
    }
  }];
}
