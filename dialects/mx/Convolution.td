// Convolutions over one to three spatial axes, which follow the batch and the channels.

class MX_ConvolutionLikeOp<string mnemonic, string syntax, dag more> : MX_Op<mnemonic, [{
    operands `filters` $filters `kernel` $kernel `stride` $stride `dilate` $dilate `pad` $pad
    `groups` $groups }] # syntax> {
  let arguments = !con((ins MX_Tensor:$input, MX_Tensor:$weight, Optional<MX_Tensor>:$bias,
                            MX_Int:$filters, MX_Ints:$kernel, MX_Ints:$stride, MX_Ints:$dilate,
                            MX_Ints:$pad, MX_Int:$groups), more);
  let hasVerifier = 1;
  code sharedDeclarations = [{
    /// The extent that the dilated kernel covers on spatial axis `axis`.
    int64_t getSpan(size_t axis) { return (getKernel()[axis] - 1) * getDilate()[axis] + 1; }
  }];
  let extraClassDeclaration = sharedDeclarations;
}

def MX_ConvolutionOp : MX_ConvolutionLikeOp<"convolution", "(`integer` $integer^)?",
    (ins UnitAttr:$integer)> {
  let summary = "Convolution, with a weight of shape (filters, channels / groups, kernel...)";
  let description = [{
    With `integer`, the input is int8 or uint8, the weight is int8, and the bias and the result are
    int32.
  }];
}

def MX_DeconvolutionOp : MX_ConvolutionLikeOp<"deconvolution", "`adj` $adj (`target` $target^)?",
    (ins MX_Ints:$adj, OptionalAttr<MX_Ints>:$target)> {
  let summary = "Transposed convolution, with a weight of (channels, filters / groups, kernel...)";
  let description = [{ `target` gives the result's spatial extents, in place of `pad` and `adj`. }];
  let extraClassDeclaration = sharedDeclarations # [{
    /// The part of the full result that is kept on a spatial axis whose input has `extent`.
    Range getKept(size_t axis, const nn::Expr &extent);
  }];
}
