// Operators that cut regions out of images, (N, C, H, W), and pool each to one size.

def MX_RegionPooling : MX_Enum<"RegionPooling", "how a bin of a region is pooled", [
  "Max", "Mean", "Deformed", "Sampled", "Centered", "Rotated"
]>;

def MX_RoiPoolOp : MX_Op<"roi_pool",
    "$kind operands `size` $size `scale` $scale `groups` $groups `samples` $samples"> {
  let summary = "Pools each region to `size`";
  let description = [{
    A region is a row with the number of its image and then its corners, or if `rotated`, its centre,
    size and angle in degrees. `scale` turns its coordinates into pixels.

    `max` and `mean` take whole pixels. The others average `samples` interpolated points along each
    side of a bin, or if that is below 1, about one for each pixel. `centered` is `sampled` with
    pixels at the halves. `deformed` moves its bins by `offsetScale` times the `offsets`.

    The bins form `groups`, rows by columns, each of which reads channels of its own. If given,
    `channels` is their number for each group, and `parts` that of the offsets along a side.
  }];
  let arguments = (ins MX_RegionPooling:$kind, MX_Tensor:$input, MX_Tensor:$rois,
                       Optional<MX_Tensor>:$offsets, MX_Ints:$size, MX_Real:$scale, MX_Ints:$groups,
                       MX_Int:$samples, OptionalAttr<MX_Int>:$channels,
                       DefaultValuedAttr<MX_Int, "1">:$parts,
                       DefaultValuedAttr<MX_Real, "0">:$offsetScale);
  let hasVerifier = 1;
}

def MX_MaskTargetOp : MX_Op<"mask_target",
    "operands `classes` $classCount `size` $size `samples` $samples (`centered` $centered^)?"> {
  let summary = "What Mask R-CNN is trained to predict for each region and class, and its weight";
  let arguments = (ins MX_Tensor:$boxes, MX_Tensor:$masks, MX_Tensor:$matches, MX_Tensor:$classes,
                       MX_Int:$classCount, MX_Ints:$size, MX_Int:$samples, UnitAttr:$centered);
  let results = (outs MX_Tensor:$targets, MX_Tensor:$weights);
  let hasVerifier = 1;
}
