// Operators on batches of sequences. `axis` is that of time, 0 or 1; the other is the batch.

def MX_RnnMode : MX_Enum<"RnnMode", "a recurrent cell", ["Relu", "Tanh", "Lstm", "Gru"]>;

def MX_RnnOp : MX_Op<"rnn", [{
    $mode $input `,` $parameters `,` $states (`lengths` $lengths^)? `hidden` $hidden
    `layers` $layers (`bidirectional` $bidirectional^)? }]> {
  let summary = "A stack of recurrent layers over an input of shape (T, N, I)";
  let description = [{
    `parameters` is one vector: all weights, then all biases, each by layer and then direction, with
    the input's part, the recurrent one and any projection in that order. Each state is
    (layers * directions, N, hidden), except that a projection narrows the first.

    From its length on, a sequence gives zeros and keeps its states. The clip applies to an LSTM's
    cell state, and with `clipNan` turns NaN into `clipMin`.
  }];
  let traits = [Pure, AttrSizedOperandSegments];
  let arguments = (ins MX_RnnMode:$mode, MX_Tensor:$input, MX_Tensor:$parameters,
                       Variadic<MX_Tensor>:$states, Optional<MX_Tensor>:$lengths, MX_Int:$hidden,
                       MX_Int:$layers, UnitAttr:$bidirectional, OptionalAttr<MX_Int>:$projection,
                       OptionalAttr<MX_Real>:$clipMin, OptionalAttr<MX_Real>:$clipMax,
                       UnitAttr:$clipNan);
  let results = (outs MX_Tensor:$output, Variadic<MX_Tensor>:$finalStates);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getDirections() { return getBidirectional() ? 2 : 1; }
    /// The width of one direction's output, which is also its first state.
    int64_t getEmitted() { return getProjection().value_or(getHidden()); }
    /// The rows of each weight matrix: `hidden` for each gate.
    int64_t getRows();
    /// Where the weights of `layer` begin in `parameters`, given the input's last extent. The biases
    /// begin where one more layer would.
    nn::Expr getWeightsOffset(int64_t layer, const nn::Expr &features);
  }];
}

def MX_CtcLossOp : MX_Op<"ctc_loss", "operands (`blank_last` $blankLast^)?"> {
  let summary = "The negative log-likelihood of each sequence's labels; zero if it is too short";
  let description = [{
    The input holds log-probabilities, of shape (T, N, classes), and the labels are (N, L). Without
    `labelLengths` they end at the first 0, or with `blankLast` at the first -1.
  }];
  let traits = [Pure, AttrSizedOperandSegments];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$labels, Optional<MX_Tensor>:$inputLengths,
                       Optional<MX_Tensor>:$labelLengths, UnitAttr:$blankLast);
}

def MX_SequenceMaskOp : MX_Op<"sequence_mask", "operands `axis` $axis `value` $value"> {
  let summary = "Replaces the steps from each sequence's length on";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$lengths, MX_Int:$axis, MX_Real:$value);
  let hasVerifier = 1;
}

def MX_SequenceLastOp : MX_Op<"sequence_last", "operands `axis` $axis"> {
  let summary = "The last step of each sequence";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$lengths, MX_Int:$axis);
  let hasVerifier = 1;
}

def MX_SequenceReverseOp : MX_Op<"sequence_reverse", "operands"> {
  let summary = "Reverses each sequence along axis 0, leaving its padding in place";
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$lengths);
}
