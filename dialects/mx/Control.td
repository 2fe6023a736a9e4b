// Control flow, and operators whose code is the user's. A region may read any value before it.

class MX_ControlOp<string mnemonic, list<Trait> traits = []>
    : Op<MX_Dialect, mnemonic, traits # [SingleBlock]> {
  let results = (outs Variadic<MX_Tensor>:$outputs);
  let hasRegionVerifier = 1;
}

def MX_ForeachOp : MX_ControlOp<"foreach", [AttrSizedOperandSegments]> {
  let summary = "Runs the body for each position on axis 0 of the sequences";
  let description = [{
    The body takes a slice of each sequence, then the states. It yields some outputs, then the next
    states. The results are those outputs, stacked along a new axis 0, then the last states.
  }];
  let arguments = (ins Variadic<MX_Tensor>:$sequences, Variadic<MX_Tensor>:$states);
  let regions = (region SizedRegion<1>:$step);
  let assemblyFormat = [{
    `(` $sequences `)` `states` `(` $states `)` attr-dict `:` functional-type(operands, results) $step
  }];
}

def MX_WhileOp : MX_ControlOp<"while"> {
  let summary = "Runs the body while the condition holds, at most `limit` times";
  let description = [{
    Both regions take the states. The body and the results are as for `mx.foreach`. A stacked output
    has `limit` rows, and those that no round wrote are zero.
  }];
  let arguments = (ins Variadic<MX_Tensor>:$states, MX_Int:$limit);
  let regions = (region SizedRegion<1>:$condition, SizedRegion<1>:$step);
  let assemblyFormat = [{
    `(` $states `)` `limit` $limit attr-dict `:` functional-type(operands, results)
    $condition `do` $step
  }];
}

def MX_CondOp : MX_ControlOp<"cond", [NoRegionArguments]> {
  let summary = "What the first region yields if the condition's one element is not zero, else the second";
  let arguments = (ins MX_Tensor:$condition);
  let regions = (region SizedRegion<1>:$whenTrue, SizedRegion<1>:$whenFalse);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type(operands, results) $whenTrue `else` $whenFalse
  }];
}

def MX_YieldOp : Op<MX_Dialect, "yield",
                    [Pure, Terminator, ParentOneOf<["ForeachOp", "WhileOp", "CondOp"]>]> {
  let summary = "The results of a region";
  let arguments = (ins Variadic<MX_Tensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def MX_CustomOp : Op<MX_Dialect, "custom"> {
  let summary = "Calls the operator that the user has registered as `opType`";
  let arguments = (ins StrAttr:$opType, Variadic<MX_Tensor>:$inputs, StrArrayAttr:$keys,
                       StrArrayAttr:$values);
  let results = (outs Variadic<MX_Tensor>:$outputs);
  let assemblyFormat = [{
    $opType `(` $inputs `)` $keys `=` $values attr-dict `:` functional-type(operands, results)
  }];
}
