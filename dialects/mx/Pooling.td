// Reductions over windows of the spatial axes, which follow the batch and the channels.

def MX_PoolKind : MX_Enum<"PoolKind", "how a window is reduced", [
  "Max", "Avg", "Sum", "L2", "L3"
]>;

def MX_Convention : MX_Enum<"Convention", "how the number of windows is rounded", [
  "Valid", "Full", "Same"
]>;

def MX_PoolingOp : MX_Op<"pooling", [{
    $kind operands `kernel` $kernel `stride` $stride `pad` $pad $convention
    (`exclude_pad` $excludePad^)? }]> {
  let summary = "Reduces sliding windows";
  let description = [{
    `max` skips padding and NaN. `avg` divides by the part of the window inside the padded input, or
    with `exclude_pad` inside the input itself.
  }];
  let arguments = (ins MX_PoolKind:$kind, MX_Tensor:$input, MX_Ints:$kernel, MX_Ints:$stride,
                       MX_Ints:$pad, MX_Convention:$convention, UnitAttr:$excludePad);
  let hasVerifier = 1;
}

def MX_GlobalPoolingOp : MX_Op<"global_pooling", "$kind operands"> {
  let summary = "Reduces every spatial axis to an extent of 1";
  let arguments = (ins MX_PoolKind:$kind, MX_Tensor:$input);
}

def MX_AdaptivePoolingOp : MX_Op<"adaptive_pooling", "operands `size` $size"> {
  let summary = "Averages over a fixed grid of bins, which may overlap";
  let arguments = (ins MX_Tensor:$input, MX_Ints:$size);
  let hasVerifier = 1;
}
