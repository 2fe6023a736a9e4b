// Operators that rearrange or repeat the elements of one tensor.

def MX_RefineOp : MX_Op<"refine", "operands"> {
  let summary = "The same tensor, under extents that guards have shown equal to its own";
  let description = [{
    Shape inference inserts it to record a decision: that `n` is the 1 of a broadcast, or that `c`
    is the 3 channels of a weight. Lowerings can then go by types alone.
  }];
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result);
}

def MX_ReshapeOp : MX_Op<"reshape", "operands `shape` $shape (`reverse` $reverse^)?"> {
  let summary = "The same elements under another shape";
  let description = [{
    Each value of `shape` is an extent or a `ReshapeCode`, read left to right while a cursor moves
    over the input's axes. `reverse` flips the input's shape, the values and the result.

    ```mlir
    %y = mx.reshape %x shape [0, -4, 2, -1, -3] : (tensor<1x6x4x5xf32>) -> tensor<1x2x3x20xf32>
    ```
  }];
  let arguments = (ins MX_Tensor:$input, MX_Ints:$shape, UnitAttr:$reverse);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The values of `shape` in the order in which they are read.
    ::llvm::SmallVector<int64_t> getCodes();
  }];
}

def MX_ReshapeLikeOp : MX_Op<"reshape_like", [{
    operands `replace` $begin (`to` $end^)? `by` $likeBegin (`to` $likeEnd^)? }]> {
  let summary = "Reshapes a range of axes to a range of the axes of another tensor";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$like, MX_Int:$begin, OptionalAttr<MX_Int>:$end,
                       MX_Int:$likeBegin, OptionalAttr<MX_Int>:$likeEnd);
}

def MX_ExpandDimsOp : MX_Op<"expand_dims", "operands `axis` $axis"> {
  let summary = "Inserts an axis of extent 1";
  let arguments = (ins MX_Tensor:$input, MX_Int:$axis);
}

def MX_SqueezeOp : MX_Op<"squeeze", "operands (`axes` $axes^)? (`numpy` $numpy^)?"> {
  let summary = "Drops the given axes, or all those of extent 1";
  let description = [{ Without `numpy`, the result keeps at least the shape (1). }];
  let arguments = (ins MX_Tensor:$input, OptionalAttr<MX_Ints>:$axes, UnitAttr:$numpy);
}

def MX_TransposeOp : MX_Op<"transpose", "operands `axes` $axes"> {
  let summary = "Permutes the axes; with none given, reverses them";
  let arguments = (ins MX_Tensor:$input, MX_Ints:$axes);
  let extraClassDeclaration = [{
    ::llvm::SmallVector<int64_t> getPermutation(size_t rank);
  }];
}

def MX_SwapAxesOp : MX_Op<"swap_axes", "operands `axes` $first `,` $second"> {
  let summary = "Exchanges two axes";
  let arguments = (ins MX_Tensor:$input, MX_Int:$first, MX_Int:$second);
}

def MX_Arrangement : MX_Enum<"Arrangement", "a rearrangement that depends on the rank", [
  "Vector", "Matrix", "Volume", "Column", "Move", "MoveBefore"
]>;

def MX_ArrangeOp : MX_Op<"arrange", "$kind operands `from` $source `to` $destination"> {
  let summary = "Inserts axes of extent 1, or moves axes";
  let description = [{
    The first three kinds are NumPy's `atleast_1d` to `atleast_3d`, and `column` is `matrix` but for
    standing a vector upright. `move` takes the axes in `source` to the places in `destination`, and
    `move_before` takes one in front of the axis that is there now.
  }];
  let arguments = (ins MX_Arrangement:$kind, MX_Tensor:$input, MX_Ints:$source,
                       MX_Ints:$destination);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// For each axis of the result, the one of the input that it is, or none for a new one.
    ::llvm::SmallVector<std::optional<size_t>> getOrigins(size_t rank);
  }];
}

def MX_RollOp : MX_Op<"roll", "operands `by` $shift `axis` $axis"> {
  let summary = "Shifts along an axis; what leaves at one end enters at the other";
  let arguments = (ins MX_Tensor:$input, MX_Int:$shift, MX_Int:$axis);
}

def MX_ReverseOp : MX_Op<"reverse", "operands `axes` $axes"> {
  let summary = "Reverses the order of the elements along some axes";
  let arguments = (ins MX_Tensor:$input, MX_Ints:$axes);
}

def MX_DepthToSpaceOp : MX_Op<"depth_to_space", "operands `block` $block"> {
  let summary = "Unpacks the channels of (N, C, H, W) as (block row, block column, channel)";
  let arguments = (ins MX_Tensor:$input, MX_Int:$block);
  let hasVerifier = 1;
}

def MX_SpaceToDepthOp : MX_Op<"space_to_depth", "operands `block` $block"> {
  let summary = "The inverse of `mx.depth_to_space`";
  let arguments = (ins MX_Tensor:$input, MX_Int:$block);
  let hasVerifier = 1;
}

def MX_BroadcastOp : MX_Op<"broadcast", "operands `size` $size (`axes` $axes^)?"> {
  let summary = "Stretches extents of 1";
  let description = [{
    Without `axes`, `size` is the whole shape, which may add leading axes. A 0 keeps an extent.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Ints:$size, OptionalAttr<MX_Ints>:$axes);
  let hasVerifier = 1;
}

def MX_BroadcastLikeOp : MX_Op<"broadcast_like", "operands `axes` $axes `from` $likeAxes"> {
  let summary = "Stretches extents of 1 to those of another tensor; with no axes given, all";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$like, MX_Ints:$axes, MX_Ints:$likeAxes);
  let hasVerifier = 1;
}

def MX_TileOp : MX_Op<"tile", "operands `reps` $reps"> {
  let summary = "Repeats the whole tensor; `reps` lines up with the last axes";
  let arguments = (ins MX_Tensor:$input, MX_Ints:$reps);
}

def MX_RepeatOp : MX_Op<"repeat", "operands `repeats` $repeats `axis` $axis"> {
  let summary = "Repeats each slice along an axis";
  let arguments = (ins MX_Tensor:$input, MX_Int:$repeats, MX_Int:$axis);
}

def MX_PatchesOp : MX_Op<"patches", [{
    operands `kernel` $kernel `stride` $stride `dilate` $dilate `pad` $pad (`onto` $image^)? }]> {
  let summary = "Lists the windows of (N, C, ...) as the columns of (N, C * taps, windows)";
  let description = [{ With `image` it adds such columns back onto an image of that size. }];
  let arguments = (ins MX_Tensor:$input, MX_Ints:$kernel, MX_Ints:$stride, MX_Ints:$dilate,
                       MX_Ints:$pad, OptionalAttr<MX_Ints>:$image);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// How many windows fit along each of the spatial `extents`.
    nn::Shape getWindows(::llvm::ArrayRef<nn::Expr> extents);
  }];
}
