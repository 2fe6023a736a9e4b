// Operators that reduce whole axes.

def MX_ReduceKind : MX_Enum<"ReduceKind", "a reduction", [
  "Sum", "Mean", "Prod", "Max", "Min", "Nansum", "Nanprod", "Norm1", "Norm2", "Argmax", "Argmin",
  "All", "Any", "Variance"
]>;

def MX_ReduceOp : MX_Op<"reduce", [{
    $kind operands (`axes` $axes^)? (`exclude` $exclude^)? (`keepdims` $keepdims^)?
    (`numpy` $numpy^)? (`ddof` $ddof^)? }]> {
  let summary = "Reduces the given axes, with `exclude` the others, and by default all";
  let description = [{
    Without `numpy` the result has the input's type, even for `argmax`, and at least the shape (1).
    With it, positions are int64 and the mean or variance of integers is float32. A variance divides
    by the count less `ddof`.
  }];
  let arguments = (ins MX_ReduceKind:$kind, MX_Tensor:$input, OptionalAttr<MX_Ints>:$axes,
                       UnitAttr:$exclude, UnitAttr:$keepdims, UnitAttr:$numpy,
                       DefaultValuedAttr<MX_Int, "0">:$ddof);
  let extraClassDeclaration = [{
    bool givesPositions() {
      return getKind() == ReduceKind::Argmax || getKind() == ReduceKind::Argmin;
    }
  }];
}

def MX_AverageOp : MX_Op<"average", "operands (`axes` $axes^)?"> {
  let summary = "The mean over the given axes, by default all, and the total of its weights";
  let description = [{ The weights have the input's shape, or lie along the one axis. }];
  let arguments = (ins MX_Tensor:$input, Optional<MX_Tensor>:$weights, OptionalAttr<MX_Ints>:$axes);
  let results = (outs MX_Tensor:$mean, MX_Tensor:$total);
}

def MX_NormKind : MX_Enum<"NormKind", "a family of norms", ["Induced", "Frobenius", "Nuclear"]>;

def MX_NormOp : MX_Op<"norm",
    "$kind operands `order` $order (`axes` $axes^)? (`keepdims` $keepdims^)?"> {
  let summary = "NumPy's norm of the vectors along one axis, or of the matrices in two";
  let description = [{ By default those are the last two axes, or the only one. }];
  let arguments = (ins MX_NormKind:$kind, MX_Tensor:$input, MX_Real:$order,
                       OptionalAttr<MX_Ints>:$axes, UnitAttr:$keepdims);
  let extraClassDeclaration = [{
    ::llvm::SmallVector<int64_t> getNormedAxes(size_t rank);
  }];
}
