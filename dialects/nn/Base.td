#ifndef REMX_NN_BASE
#define REMX_NN_BASE

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::remx::nn";
  let summary = "Tensor programs with symbolic extents";
  let description = [{
    A few structured ops (convolution, matmul, recurrence, concatenation), and `nn.compute`, which
    defines a tensor element by element, for everything else. Nothing here knows about MXNet.

    Values are builtin ranked tensors. One with an extent that is not a number carries its whole
    shape as its encoding, so equal extents are known to be equal:
    `tensor<?x3x?xf32, #nn.exprs<[n, 3, 2 * w]>>`.

    The program is the public `func.func`. Its arguments and results carry `nn.name`, and its `nn.hints`
    dictionary gives each symbol a typical value, which steers heuristics and never results.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    /// The data behind the `nn.constant` ops of this context.
    WeightStore weights;
  }];
}

def NN_ExprAttr : AttrDef<NN_Dialect, "Expr"> {
  let mnemonic = "expr";
  let summary = "an integer expression";
  let parameters = (ins AttrParameter<"::remx::nn::Expr", "", "const ::remx::nn::Expr &">:$value);
  let hasCustomAssemblyFormat = 1;
  let returnType = "::remx::nn::Expr";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::remx::nn::ExprAttr::get($_builder.getContext(), $0)";
}

def NN_ExprsAttr : AttrDef<NN_Dialect, "Exprs"> {
  let mnemonic = "exprs";
  let summary = "a list of integer expressions";
  let parameters = (ins AttrParameter<"::remx::nn::Shape", "",
                                      "::llvm::ArrayRef<::remx::nn::Expr>">:$values);
  let skipDefaultBuilders = 1;
  let builders = [AttrBuilder<(ins "::llvm::ArrayRef<::remx::nn::Expr>":$values), [{
    return $_get($_ctxt, Shape(values));
  }]>];
  let hasCustomAssemblyFormat = 1;
  let returnType = "::llvm::ArrayRef<::remx::nn::Expr>";
  let convertFromStorage = "$_self.getValues()";
  let constBuilderCall = "::remx::nn::ExprsAttr::get($_builder.getContext(), $0)";
}

class NN_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::remx::nn";
}

def NN_Combiner : NN_Enum<"Combiner", "how a reduction combines values", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Mul", 1, "mul">,
  // These two give NaN if any value is NaN.
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"Min", 3, "min">,
  // Skips NaN, and gives the type's lowest finite value for an empty range.
  I32EnumAttrCase<"MaxNumber", 4, "max_number">
]>;

def NN_Iteration : NN_Enum<"Iteration", "a function that takes a loop", [
  I32EnumAttrCase<"Gcd", 0, "gcd">,
  I32EnumAttrCase<"Gamma", 1, "gamma">,
  I32EnumAttrCase<"Poisson", 2, "poisson">,
  I32EnumAttrCase<"Binomial", 3, "binomial">
]>;

def NN_Cell : NN_Enum<"Cell", "a recurrent cell", [
  I32EnumAttrCase<"Relu", 0, "relu">,
  I32EnumAttrCase<"Tanh", 1, "tanh">,
  I32EnumAttrCase<"Lstm", 2, "lstm">,
  I32EnumAttrCase<"Gru", 3, "gru">
]>;

def NN_Algorithm : NN_Enum<"Algorithm", "how a structured op is computed", [
  I32EnumAttrCase<"Library", 0, "library">,
  I32EnumAttrCase<"Direct", 1, "direct">,
  I32EnumAttrCase<"Depthwise", 2, "depthwise">,
  I32EnumAttrCase<"Winograd", 3, "winograd">,
  I32EnumAttrCase<"Planar", 4, "planar">,
  // By an instruction that sums the products of several narrow factors in each lane.
  I32EnumAttrCase<"Dots", 5, "dots">
]>;

#endif // REMX_NN_BASE
