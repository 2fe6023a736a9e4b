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

// In the order of OpenCV's codes.
def MX_Resampling : MX_Enum<"Resampling", "how pixels are mixed", [
  "Nearest", "Linear", "Cubic", "Area", "Lanczos"
]>;

def MX_ImageResizeOp : MX_Op<"image_resize", "$resampling operands `size` $size"> {
  let summary = "Resizes (H, W, C) or (N, H, W, C) as OpenCV does";
  let description = [{
    `size` is the height and width, or one length for the shorter side, which keeps the ratio.
    `window` is the top, left, height and width of the only part that is to be resized.
  }];
  let arguments = (ins MX_Resampling:$resampling, MX_Tensor:$input,
                       Optional<MX_Tensor>:$window, MX_Ints:$size);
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

// In the order of OpenCV's border types.
def MX_BorderMode : MX_Enum<"BorderMode", "what lies beyond an edge", [
  "Constant", "Replicate", "Reflect", "Wrap", "Mirror"
]>;

def MX_ImageBorderOp : MX_Op<"image_border", "$mode operands `width` $width `color` $color"> {
  let summary = "Adds a border to (H, W, C), of a width above, below, left and right";
  let description = [{
    `reflect` repeats the outermost pixel and `mirror` does not. Channels beyond `color` are 0.
  }];
  let arguments = (ins MX_BorderMode:$mode, MX_Tensor:$input, MX_Ints:$width, MX_Reals:$color);
  let hasVerifier = 1;
}

def MX_Adjustment : MX_Enum<"Adjustment", "a property of colours", [
  "Brightness", "Contrast", "Saturation", "Hue", "Lighting"
]>;

def MX_ImageAdjustOp : MX_Op<"image_adjust", "$kind operands"> {
  let summary = "Changes the colours of (H, W, 1) or (H, W, 3), which run from 0 to 255";
  let description = [{
    The amount has one element: a factor, or for `hue` a share of a full turn. For `lighting` it has
    three, which scale the principal components of ImageNet's pixels.
  }];
  let arguments = (ins MX_Adjustment:$kind, MX_Tensor:$input, MX_Tensor:$amount);
}

def MX_RandomWindowOp : MX_Op<"random_window",
    "operands `size` $size `between` $ranges (`trials` $trials^)?"> {
  let summary = "The top, left, height and width of a random part of an image, as int64";
  let description = [{
    The part has `size`, as far as it fits, and `ranges` bound its place down and across as shares of
    the room to spare. With `trials` they bound its share of the area and its aspect ratio instead,
    and it has `size` only if none of so many draws fits.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Ints:$size, MX_Reals:$ranges,
                       OptionalAttr<MX_Int>:$trials);
  let hasVerifier = 1;
}
