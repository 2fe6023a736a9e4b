// Operators that read images, (N, C, H, W), at displaced positions. A grid is (N, 2, H, W): an x
// and a y for each pixel, which run from -1 at the first pixel of an image to 1 at the last.

def MX_GridOp : MX_Op<"grid", "operands (`size` $size^)?"> {
  let summary = "The grid of `size` for affine maps, (N, 6), or else that for a flow in pixels";
  let arguments = (ins MX_Tensor:$input, OptionalAttr<MX_Ints>:$size);
  let hasVerifier = 1;
}

def MX_GridSampleOp : MX_Op<"grid_sample", "operands"> {
  let summary = "Interpolates at the points of a grid, with zeros around the image";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$grid);
}

def MX_DeformOp : MX_Op<"deform",
    "operands `kernel` $kernel `stride` $stride `dilate` $dilate `pad` $pad `groups` $groups"> {
  let summary = "Lays the windows of a deformable convolution side by side";
  let description = [{
    For each window, group of channels and tap, `offsets` has a y and an x, and `mask` a weight. A
    plain convolution whose stride is its kernel then completes the operator.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$offsets, Optional<MX_Tensor>:$mask,
                       MX_Ints:$kernel, MX_Ints:$stride, MX_Ints:$dilate, MX_Ints:$pad,
                       MX_Int:$groups);
  let hasVerifier = 1;
}

def MX_CorrelationOp : MX_Op<"correlation", [{
    operands `kernel` $kernel `stride` $stride `reach` $reach `step` $step
    (`subtracts` $subtracts^)? }]> {
  let summary = "Compares patches of one image with displaced patches of another";
  let description = [{
    Each displacement, a multiple of `step` up to `reach`, gives one channel: the mean product, or
    the mean absolute difference.
  }];
  let arguments = (ins MX_Tensor:$lhs, MX_Tensor:$rhs, MX_Int:$kernel, MX_Int:$stride,
                       MX_Int:$reach, MX_Int:$step, UnitAttr:$subtracts);
  let hasVerifier = 1;
}
