// Resizing, and the preprocessing that Gluon bakes into exported models.

def MX_UpsampleOp : MX_Op<"upsample", "operands `scale` $scale"> {
  let summary = "Enlarges (N, C, H, W) by repeating each pixel";
  let description = [{
    The result is `scale` times the size of `like`, which defaults to the input.
  }];
  let arguments = (ins MX_Tensor:$input, Optional<MX_Tensor>:$like, MX_Int:$scale);
  let hasVerifier = 1;
}

def MX_ResizeMode : MX_Enum<"ResizeMode", "how the new size is chosen", [
  "Size", "Scale", "OddScale", "Like", "ToEvenDown", "ToEvenUp", "ToOddDown", "ToOddUp"
]>;

def MX_BilinearResizeOp : MX_Op<"bilinear_resize",
    "$mode operands (`with` $parameters^)? (`align_corners` $alignCorners^)?"> {
  let summary = "Resizes (N, C, H, W) by bilinear interpolation";
  let description = [{ The parameters are the height and width, or the factors for them. }];
  let arguments = (ins MX_ResizeMode:$mode, MX_Tensor:$input, Optional<MX_Tensor>:$like,
                       DefaultValuedAttr<MX_Reals, "{}">:$parameters,
                       UnitAttr:$alignCorners);
  let hasVerifier = 1;
}

def MX_ImageResizeOp : MX_Op<"image_resize", "operands `size` $size (`nearest` $nearest^)?"> {
  let summary = "Resizes (H, W, C) or (N, H, W, C) as OpenCV does";
  let description = [{
    `size` is the height and width, or one length for the shorter side, which keeps the ratio.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Ints:$size, UnitAttr:$nearest);
  let hasVerifier = 1;
}

def MX_ImageToTensorOp : MX_Op<"image_to_tensor", "operands"> {
  let summary = "Moves the channels before the height, and divides by 255 in float32";
  let arguments = (ins MX_Tensor:$input);
}

def MX_ImageNormalizeOp : MX_Op<"image_normalize", "operands `mean` $mean `std` $deviation"> {
  let summary = "(x - mean) / std on (C, H, W) or (N, C, H, W), by channel or for all";
  let arguments = (ins MX_Tensor:$input, MX_Reals:$mean, MX_Reals:$deviation);
}
