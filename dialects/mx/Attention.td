// Attention within a sliding window. Tensors are (N, T, heads, features), and scores have one
// position of the window on their last axis: number k looks at step t + dilation * (k - reach).
// The window spans `reach` steps back, and with `symmetric` as many forwards. Each head has a
// dilation.

class MX_WindowOp<string mnemonic>
    : MX_Op<mnemonic, "operands `reach` $reach (`symmetric` $symmetric^)?"> {
  let extraClassDeclaration = [{
    int64_t getWindow() { return getReach() * (getSymmetric() ? 2 : 1) + 1; }
  }];
}

def MX_WindowScoreOp : MX_WindowOp<"window_score"> {
  let summary = "The product of each query with the keys in its window; zero outside the sequence";
  let arguments = (ins MX_Tensor:$queries, MX_Tensor:$keys, MX_Tensor:$dilations, MX_Int:$reach,
                       UnitAttr:$symmetric);
}

def MX_WindowContextOp : MX_WindowOp<"window_context"> {
  let summary = "The sum of the values in each window, weighted by their scores";
  let arguments = (ins MX_Tensor:$scores, MX_Tensor:$values, MX_Tensor:$dilations, MX_Int:$reach,
                       UnitAttr:$symmetric);
}

def MX_WindowMaskOp : MX_WindowOp<"window_mask"> {
  let summary = "One for each score between two steps within a sequence's length, else zero";
  let arguments = (ins MX_Tensor:$scores, MX_Tensor:$dilations, MX_Tensor:$lengths, MX_Int:$reach,
                       UnitAttr:$symmetric);
}
