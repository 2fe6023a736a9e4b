// Operators that rescale a tensor by statistics, stored or its own. Variances are biased.

def MX_BatchNormOp : MX_Op<"batch_norm",
    "operands `axis` $axis `eps` $eps (`fix_gamma` $fixGamma^)?"> {
  let summary = "Normalises by stored statistics; with `fix_gamma`, gamma counts as 1";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$gamma, MX_Tensor:$beta, MX_Tensor:$mean,
                       MX_Tensor:$variance, MX_Int:$axis, MX_Real:$eps, UnitAttr:$fixGamma);
}

def MX_LayerNormOp : MX_Op<"layer_norm", "operands `axis` $axis `eps` $eps"> {
  let summary = "Normalises along one axis";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$gamma, MX_Tensor:$beta, MX_Int:$axis,
                       MX_Real:$eps);
}

def MX_GroupNormOp : MX_Op<"group_norm", "operands (`groups` $groups^)? `eps` $eps"> {
  let summary = "Normalises each sample's groups of channels, by default each channel alone";
  let description = [{ Gamma and beta have an entry for each group or for each channel. }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$gamma, MX_Tensor:$beta,
                       OptionalAttr<MX_Int>:$groups, MX_Real:$eps);
  let hasVerifier = 1;
}

def MX_L2Mode : MX_Enum<"L2Mode", "the axes of a norm", ["Instance", "Channel", "Spatial"]>;

def MX_L2NormalizeOp : MX_Op<"l2_normalize", "$mode operands `eps` $eps"> {
  let summary = "x / sqrt(sum of squares + eps), over axes 1 and up, axis 1, or axes 2 and up";
  let arguments = (ins MX_L2Mode:$mode, MX_Tensor:$input, MX_Real:$eps);
}

def MX_LrnOp : MX_Op<"lrn", "operands `size` $size `alpha` $alpha `beta` $beta `knorm` $knorm"> {
  let summary = "x * (knorm + alpha / size * S)^-beta, S the sum of squares over nearby channels";
  let arguments = (ins MX_Tensor:$input, MX_Int:$size, MX_Real:$alpha, MX_Real:$beta,
                       MX_Real:$knorm);
  let hasVerifier = 1;
}

def MX_SoftmaxOp : MX_Op<"softmax", [{
    operands `axis` $axis (`onward` $onward^)? (`log` $log^)? (`temperature` $temperature^)? }]> {
  let summary = "Softmax along an axis, or with `onward` jointly over it and all later ones";
  let description = [{
    `lengths` has the input's shape without the axis. Positions from a row's length on take no part,
    and give 0.
  }];
  let arguments = (ins MX_Tensor:$input, Optional<MX_Tensor>:$lengths, MX_Int:$axis,
                       UnitAttr:$onward, UnitAttr:$log,
                       DefaultValuedAttr<MX_Real, "1.0">:$temperature);
  let hasVerifier = 1;
}
