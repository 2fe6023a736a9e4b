// Operators that scan, count or order the elements of a tensor.

def MX_CumsumOp : MX_Op<"cumsum", "operands `axis` $axis"> {
  let summary = "Running sums along an axis; those of booleans are int64";
  let arguments = (ins MX_Tensor:$input, MX_Int:$axis);
}

def MX_TallyOp : MX_Op<"tally", "operands"> {
  let summary = "How often each position of the vector `bins` occurs in the vector `positions`";
  let description = [{
    With `weights` it is the sum of theirs. Other positions are skipped, and `bins` is not read.
  }];
  let arguments = (ins MX_Tensor:$positions, MX_Tensor:$bins, Optional<MX_Tensor>:$weights);
}

def MX_SearchOp : MX_Op<"search", "operands"> {
  let summary = "For each value, how many elements of an ascending vector are not above it";
  let arguments = (ins MX_Tensor:$sorted, MX_Tensor:$values);
}

def MX_Interpolation : MX_Enum<"Interpolation", "what lies between two ranks", [
  "Linear", "Lower", "Higher", "Midpoint", "Nearest"
]>;

def MX_PercentileOp : MX_Op<"percentile",
    "$interpolation operands (`axes` $axes^)? (`keepdims` $keepdims^)?"> {
  let summary = "Percentiles over the given axes, by default all; those of `percents` come first";
  let arguments = (ins MX_Interpolation:$interpolation, MX_Tensor:$input, MX_Tensor:$percents,
                       OptionalAttr<MX_Ints>:$axes, UnitAttr:$keepdims);
}

def MX_UniqueOp : MX_Op<"unique", "operands `axis` $axis"> {
  let summary = "The distinct slices along an axis, in ascending order";
  let description = [{
    Their number is a new symbol. `firsts` and `counts` say where each first occurs and how often,
    and `inverse` says which of them each slice of the input is.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Int:$axis);
  let results = (outs MX_Tensor:$slices, MX_Tensor:$firsts, MX_Tensor:$inverse, MX_Tensor:$counts);
}

def MX_HawkesOp : MX_Op<"hawkes", "operands"> {
  let summary = "The log likelihood of event sequences under a marked Hawkes process";
  let description = [{
    With N sequences of T events and K marks: `background` and the states are (N, K), `branching`
    and `decay` are (K), `lags` and `marks` are (N, T), and `lengths` and `ends` are (N).
  }];
  let arguments = (ins MX_Tensor:$background, MX_Tensor:$branching, MX_Tensor:$decay,
                       MX_Tensor:$state, MX_Tensor:$lags, MX_Tensor:$marks, MX_Tensor:$lengths,
                       MX_Tensor:$ends);
  let results = (outs MX_Tensor:$likelihoods, MX_Tensor:$finalState);
}

def MX_CastLikeOp : MX_Op<"cast_like", "operands"> {
  let summary = "Converts each element to the type of another tensor, as the edges of bins are";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$like);
}
