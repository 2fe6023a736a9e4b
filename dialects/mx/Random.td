// Operators that draw new values on each run. Their lowerings take a key from `nn.seed`, which is
// what keeps them from being folded or merged.

// The parameters are those of NumPy's functions, in order, except that `integer` takes its bounds
// and `generalized_negative_binomial` its mean and dispersion.
def MX_Distribution : MX_Enum<"Distribution", "a probability distribution", [
  "Bernoulli", "Exponential", "Pareto", "Poisson", "Power", "Rayleigh", "Weibull", "Dirichlet",
  // From here on, they have two parameters.
  "Binomial", "Gamma", "GeneralizedNegativeBinomial", "Gumbel", "Integer", "Laplace", "Logistic",
  "NegativeBinomial", "Normal", "Uniform"
]>;

def MX_DrawnAxes : MX_Enum<"DrawnAxes", "where the axes of a size are", ["All", "First", "Last"]>;

def MX_RandomOp : MX_Op<"random",
    "$distribution operands $axes (`size` $size^)? `of` $dtype"> {
  let summary = "Independent draws from a distribution";
  let description = [{
    The parameters broadcast together. `size` gives the `first` or `last` axes of the result, and
    the parameters the others; or it gives `all` of them, and the parameters stretch to it. Then the
    consumers decide each extent of -1, or without `size` the whole shape.

    ```mlir
    %y = mx.random normal %mean, %deviation last size [5] of f32
        : (tensor<3xf32>, tensor<3xf32>) -> tensor<3x5xf32>
    ```
  }];
  let arguments = (ins MX_Distribution:$distribution, Variadic<MX_Tensor>:$parameters,
                       MX_DrawnAxes:$axes, OptionalAttr<MX_Ints>:$size, MX_DType:$dtype);
  let hasVerifier = 1;
}

def MX_RandomLikeOp : MX_Op<"random_like",
    "$distribution operands (`shared` $shared^)?"> {
  let summary = "Draws that have the type and shape of a tensor, but an extent of 1 on shared axes";
  let arguments = (ins MX_Distribution:$distribution, MX_Tensor:$like,
                       Variadic<MX_Tensor>:$parameters, DefaultValuedAttr<MX_Ints, "{}">:$shared);
  let hasVerifier = 1;
}

def MX_CategoricalOp : MX_Op<"categorical",
    "operands `size` $size (`distinct` $distinct^)? (`numpy` $numpy^)?"> {
  let summary = "Draws positions on the last axis in proportion to the weights there";
  let description = [{
    `size` takes the place of that axis. Without `numpy`, the shape is at least (1). The results are
    the positions, as int64, and the logarithms of their weights.
  }];
  let arguments = (ins MX_Tensor:$weights, MX_Ints:$size, UnitAttr:$distinct, UnitAttr:$numpy);
  let results = (outs MX_Tensor:$positions, MX_Tensor:$logarithms);
  let hasVerifier = 1;
}

def MX_MultinomialOp : MX_Op<"multinomial", "operands `size` $size"> {
  let summary = "Counts, as int64, how often each position on the last axis comes up in some trials";
  let description = [{
    `size` comes before that axis. The last position gets whatever probability the others leave.
  }];
  let arguments = (ins MX_Tensor:$trials, MX_Tensor:$probabilities, MX_Ints:$size);
  let hasVerifier = 1;
}

def MX_ShuffleOp : MX_Op<"shuffle", "operands"> {
  let summary = "Puts the slices along axis 0 in a random order";
  let arguments = (ins MX_Tensor:$input);
}

def MX_UniqueZipfianOp : MX_Op<"unique_zipfian", "`below` $limit `shape` $shape"> {
  let summary = "Rows of distinct log-uniform integers, and how many draws each row took";
  let arguments = (ins MX_Int:$limit, MX_Ints:$shape);
  let results = (outs MX_Tensor:$samples, MX_Tensor:$tries);
  let hasVerifier = 1;
}

def MX_DensityOp : MX_Op<"density", "$distribution operands (`log` $log^)?"> {
  let summary = "The probability density of samples";
  let description = [{
    The samples have the parameters' shape, or one more axis at its end. For `dirichlet`, that comes
    before the axis of the categories. `gamma` and `exponential` take a rate in place of a scale.
  }];
  let arguments = (ins MX_Distribution:$distribution, MX_Tensor:$samples,
                       Variadic<MX_Tensor>:$parameters, UnitAttr:$log);
  let hasVerifier = 1;
}
