#ifndef REMX_PASSES
#define REMX_PASSES

include "mlir/Pass/PassBase.td"

def InferShapesPass : Pass<"mx-infer-shapes", "::mlir::func::FuncOp"> {
  let summary = "Give every tensor a shape and an element type";
  let description = [{
    Extents flow forwards through each operator's rule, and backwards into the unknown extents of
    `_zeros` and its like. What cannot be decided until run time becomes an `nn.require`.
  }];
  let dependentDialects = ["::remx::nn::NNDialect"];
}

def LegalizePass : Pass<"mx-legalize", "::mlir::func::FuncOp"> {
  let summary = "Replace each MXNet operator by what it computes, in the nn dialect";
  let dependentDialects = ["::remx::nn::NNDialect"];
}

#endif // REMX_PASSES
