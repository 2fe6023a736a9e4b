// The ops that the host program carries out itself. They take and give dense row-major tensors.
//
// The body of a loop or branch is a private function with one caller, so that every pass treats it
// as it does the whole program. It has its own `nn.constant` ops, and shares the program's symbols.

def NN_LoopOp : NN_Op<"loop", [AttrSizedOperandSegments]> {
  let summary = "Calls a function `rounds` times, carrying states from each call to the next";
  let description = [{
    The body takes one position on axis 0 of each sequence, then the states, then the captures. It
    returns some outputs, then the next states. The results are those outputs, stacked along a new
    axis 0, then the last states.

    The condition takes the same arguments and returns one i64. Zero ends the loop before that round,
    and leaves the remaining rows of the outputs undefined.

    ```mlir
    %sums, %total = nn.loop @step rounds (8) sequences(%x) states(%zero) captures()
        : (tensor<8x4xf32>, tensor<4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>)
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$body, OptionalAttr<FlatSymbolRefAttr>:$condition,
                       NN_ExprAttr:$rounds, Variadic<AnyRankedTensor>:$sequences,
                       Variadic<AnyRankedTensor>:$states, Variadic<AnyRankedTensor>:$captures);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let assemblyFormat = [{
    $body (`while` $condition^)? `rounds` ` ` `(` custom<Expr>($rounds) `)`
    `sequences` `(` $sequences `)` `states` `(` $states `)` `captures` `(` $captures `)` attr-dict
    `:` functional-type(operands, results)
  }];
}

def NN_BranchOp : NN_Op<"branch"> {
  let summary = "Calls one of two functions on the captures, as the flag's one element is 1 or 0";
  let arguments = (ins RankedTensorOf<[I64]>:$flag, FlatSymbolRefAttr:$whenTrue,
                       FlatSymbolRefAttr:$whenFalse, Variadic<AnyRankedTensor>:$captures);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let assemblyFormat = [{
    $flag `then` $whenTrue `else` $whenFalse `captures` `(` $captures `)` attr-dict
    `:` functional-type(operands, results)
  }];
}

def NN_CustomOp : NN_Op<"custom"> {
  let summary = "Calls the user's code, which may have effects, so it is never folded or merged";
  let arguments = (ins StrAttr:$opType, Variadic<AnyRankedTensor>:$inputs, StrArrayAttr:$keys,
                       StrArrayAttr:$values);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let assemblyFormat = [{
    $opType `(` $inputs `)` $keys `=` $values attr-dict `:` functional-type(operands, results)
  }];
}
