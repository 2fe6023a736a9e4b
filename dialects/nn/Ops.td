#ifndef REMX_NN_OPS
#define REMX_NN_OPS

include "dialects/nn/Base.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class NN_Op<string mnemonic, list<Trait> traits = []> : Op<NN_Dialect, mnemonic, traits>;

def NN_F32Tensor : RankedTensorOf<[F32]>;
def NN_Factors : RankedTensorOf<[F32, F16, BF16, I8, UI8, I16]>;
def NN_Sums : RankedTensorOf<[F32, I32]>;
def NN_Scalar : AnyTypeOf<[AnyFloat, AnySignlessInteger]>;

//===-- Weights and shapes ----------------------------------------------------------------------===//

def NN_ConstantOp : NN_Op<"constant", [Pure]> {
  let summary = "A weight, by name";
  let description = [{
    The dense row-major data lives in the dialect's `WeightStore`, never in the context.

    ```mlir
    %w = nn.constant "conv0_weight" : tensor<64x3x7x7xf32>
    ```
  }];
  let arguments = (ins StrAttr:$name);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$name attr-dict `:` type($result)";
}

def NN_SeedOp : NN_Op<"seed"> {
  let summary = "The key for some random numbers, which is new each time that the op runs";
  let description = [{
    Its effect keeps it from being merged or folded, though not from being dropped when unused.

    ```mlir
    %key = nn.seed : tensor<i64>
    ```
  }];
  let results = (outs Res<0DTensorOf<[I64]>, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def NN_RequireOp : NN_Op<"require"> {
  let summary = "Rejects the input shapes unless every expression is at least zero";
  let description = [{
    Each equality or bound that shape inference had to assume becomes one of these. An equality is
    two expressions.

    ```mlir
    nn.require [h - 3], "the window does not fit the input"
    ```
  }];
  let arguments = (ins NN_ExprsAttr:$conditions, StrAttr:$message);
  let assemblyFormat = "custom<Exprs>($conditions) `,` $message attr-dict";
}

//===-- Element-by-element definitions ----------------------------------------------------------===//

def NN_ComputeOp : NN_Op<"compute", [RecursiveMemoryEffects, SingleBlock, NoRegionArguments]> {
  let summary = "Defines a tensor element by element";
  let description = [{
    The body gives the element at (`i0`, `i1`, ...), using `arith` and `math` ops on scalars.

    With `order`, the result is stored, its axes in that order from outermost to innermost; `dense`
    also rules out gaps between its rows. Without, it may be inlined into its readers. With `fused`,
    it is the prologue of the op that follows, and is never stored.

    ```mlir
    %y = nn.compute : tensor<8x4xf32> {
      %0 = nn.read %x[i1, i0] : tensor<4x8xf32>
      %1 = math.exp %0 : f32
      nn.yield %1 : f32
    }
    ```
  }];
  let arguments = (ins OptionalAttr<DenseI64ArrayAttr>:$order, UnitAttr:$dense, UnitAttr:$fused);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    (`dense` $dense^)? (`order` $order^)? (`fused` $fused^)? attr-dict `:` type($result) $bodyRegion
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Value getYielded();
  }];
}

def NN_ReadOp : NN_Op<"read", [NoMemoryEffect, TypesMatchWith<
    "the result is the signless element type", "tensor", "result", "scalarTypeOf($_self)">]> {
  let summary = "One element of a tensor";
  let description = [{
    The indices must be in range. They may use the operands in parentheses as `v0`, `v1`, ...

    ```mlir
    %0 = nn.read %table[v0, i1] (%row) : tensor<100x8xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$tensor, NN_ExprsAttr:$indices, Variadic<I64>:$gathered);
  let results = (outs NN_Scalar:$result);
  let assemblyFormat = [{
    $tensor `` custom<Exprs>($indices) (` ` `(` $gathered^ `)`)? attr-dict `:` type($tensor)
  }];
  let hasVerifier = 1;
}

def NN_IndexOp : NN_Op<"index", [NoMemoryEffect]> {
  let summary = "The value of an expression in loop indices and symbols";
  let arguments = (ins NN_ExprAttr:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "`(` custom<Expr>($value) `)` attr-dict";
}

def NN_ReduceOp : NN_Op<"reduce", [RecursiveMemoryEffects, SingleBlock, NoRegionArguments]> {
  let summary = "Combines the body's values over a range of a new index";
  let description = [{
    The order of combination is unspecified. `begin` is never negative. Integers count as signed.

    ```mlir
    %sum = nn.reduce add i1 = 0 to 16 : f32 {
      %0 = nn.read %x[i0, i1] : tensor<4x16xf32>
      nn.yield %0 : f32
    }
    ```
  }];
  let arguments = (ins NN_Combiner:$combiner, I32Attr:$id, NN_ExprAttr:$begin, NN_ExprAttr:$end);
  let results = (outs NN_Scalar:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $combiner custom<IndexName>($id) `=` custom<Expr>($begin) `to` custom<Expr>($end) attr-dict
    `:` type($result) $bodyRegion
  }];
}

def NN_WhenOp : NN_Op<"when", [RecursiveMemoryEffects, SingleBlock, NoRegionArguments,
                               AllTypesMatch<["otherwise", "result"]>]> {
  let summary = "The body's value where every expression is at least zero, else another";
  let description = [{
    The body runs only where the conditions hold, so its reads need be in range only there.

    ```mlir
    %padded = nn.when [i0 - 1, -i0 + 4] else %zero : f32 {
      %0 = nn.read %x[i0 - 1] : tensor<4xf32>
      nn.yield %0 : f32
    }
    ```
  }];
  let arguments = (ins NN_ExprsAttr:$conditions, NN_Scalar:$otherwise);
  let results = (outs NN_Scalar:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    custom<Exprs>($conditions) `else` $otherwise attr-dict `:` type($result) $bodyRegion
  }];
}

def NN_IterativeOp : NN_Op<"iterative", [Pure]> {
  let summary = "A function of scalars that takes a loop whose length depends on them";
  let description = [{
    Like a `math` op, it applies to each lane once a kernel has vectors. `gcd` takes two integers. The
    others draw an f64, given an i64 key, an i64 counter, and their distribution's f64 parameters.

    ```mlir
    %count = nn.iterative poisson %key, %counter, %mean : (i64, i64, f64) -> f64
    ```
  }];
  let arguments = (ins NN_Iteration:$kind, Variadic<AnyType>:$inputs);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$kind $inputs attr-dict `:` functional-type($inputs, $result)";
  let hasVerifier = 1;
}

def NN_YieldOp : NN_Op<"yield", [Pure, Terminator,
                                 ParentOneOf<["ComputeOp", "ReduceOp", "WhenOp"]>]> {
  let summary = "The value of a body";
  let arguments = (ins NN_Scalar:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

//===-- Structured ops --------------------------------------------------------------------------===//

def NN_ConcatOp : NN_Op<"concat", [Pure]> {
  let summary = "Joins tensors along an axis";
  let description = [{
    It costs nothing where the producers can write straight into their parts of the result.
    `order` and `dense` are as for `nn.compute`.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$parts, I64Attr:$axis,
                       OptionalAttr<DenseI64ArrayAttr>:$order, UnitAttr:$dense);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $parts `axis` $axis (`dense` $dense^)? (`order` $order^)? attr-dict
    `:` functional-type($parts, $result)
  }];
  let hasVerifier = 1;
}

def NN_ScaleShiftOp : NN_Op<"scale_shift", [Pure, AllTypesMatch<["input", "result"]>,
                                            AllTypesMatch<["scale", "shift"]>]> {
  let summary = "input * scale + shift, with one scale and shift for each position on an axis";
  let description = [{ An inference-time normalisation, kept whole so that it can be folded. }];
  let arguments = (ins NN_F32Tensor:$input, NN_F32Tensor:$scale, NN_F32Tensor:$shift,
                       I64Attr:$axis);
  let results = (outs NN_F32Tensor:$result);
  let assemblyFormat = [{
    $input `,` $scale `,` $shift `axis` $axis attr-dict `:` type($input) `,` type($scale)
  }];
  let hasVerifier = 1;
}

// What the optimiser adds to a convolution or matmul. `algorithm` and `tile` say how it is computed;
// generated algorithms take their weights packed, and with `depthScales` use the paired product.
// With `fused`, the result stays in registers and the `nn.compute` that follows is its epilogue.
//
// Either all is f32, or the input is i8 or ui8, the weights are i8, and the bias and the result are
// i32. An algorithm may take its weights, and a depthwise one its input, in another type.
defvar NN_Plan = (ins Optional<NN_F32Tensor>:$depthScales, OptionalAttr<NN_Algorithm>:$algorithm,
                      OptionalAttr<DenseI64ArrayAttr>:$tile, UnitAttr:$fused);
defvar NN_ProductDeclarations = [{
  bool isInteger() { return getType().getElementType().isInteger(); }
  /// Whether its kernel copies each row of the input before it multiplies.
  bool isStaged() {
    return getAlgorithm() == Algorithm::Dots ||
           (getAlgorithm() == Algorithm::Direct && getDepthScales());
  }
}];

// A negative pad skips that many pixels, as the later pieces of a split window do.
def NN_ConvOp : NN_Op<"conv", [Pure, AttrSizedOperandSegments]> {
  let summary = "2-D convolution";
  let description = [{
    The input is (N, C, H, W), the weights are (F, C / groups, window...) and the bias is (F).
    `pads` are the zeros before each spatial axis; the result's extents imply those after it.

    ```mlir
    %y = nn.conv %x, %w window [3, 3] strides [1, 1] dilations [1, 1] pads [1, 1] groups 1
        : (tensor<1x8x5x5xf32>, tensor<16x8x3x3xf32>) -> tensor<1x16x5x5xf32>
    ```
  }];
  let arguments = !con((ins NN_Factors:$input, NN_Factors:$weights,
                            Optional<NN_Sums>:$bias, DenseI64ArrayAttr:$window,
                            DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                            DenseI64ArrayAttr:$pads, I64Attr:$groups), NN_Plan);
  let results = (outs NN_Sums:$result);
  let assemblyFormat = [{
    $input `,` $weights (`,` $bias^)? `window` $window `strides` $strides `dilations` $dilations
    `pads` $pads `groups` $groups (`using` $algorithm^)? (`paired` $depthScales^)? (`tile` $tile^)?
    (`fused` $fused^)? attr-dict `:` functional-type(operands, results)
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
      "::mlir::Value":$weights, "::mlir::Value":$bias, "::llvm::ArrayRef<int64_t>":$window,
      "::llvm::ArrayRef<int64_t>":$strides, "::llvm::ArrayRef<int64_t>":$dilations,
      "::llvm::ArrayRef<int64_t>":$pads, "uint64_t":$groups), [{
    build($_builder, $_state, type, input, weights, bias, window, strides, dilations, pads, groups,
          ::mlir::Value(), AlgorithmAttr(), ::mlir::DenseI64ArrayAttr(), false);
  }]>];
  let extraClassDeclaration = NN_ProductDeclarations # [{
    /// The extent of the input, padding included, that the windows cover on spatial axis 0 or 1.
    Expr getPaddedExtent(size_t axis);
    /// Whether the last window may reach past the input on that axis.
    bool readsPastEnd(size_t axis);
    bool readsPadding();
    /// Whether each output pixel depends on the input pixel at the same place, and no other.
    bool isPointwise();
  }];
  let hasVerifier = 1;
}

def NN_MatmulOp : NN_Op<"matmul", [Pure, AttrSizedOperandSegments]> {
  let summary = "Matrix product over the last two axes";
  let description = [{
    The input is (B..., M, K), of rank 2 or more. The weights are (B..., K, N), or (K, N) to share
    them across the batch; they need not be constant. The bias is (N).
  }];
  let arguments = !con((ins NN_Factors:$input, NN_Factors:$weights, Optional<NN_Sums>:$bias),
                       NN_Plan);
  let results = (outs NN_Sums:$result);
  let assemblyFormat = [{
    $input `,` $weights (`,` $bias^)? (`using` $algorithm^)? (`paired` $depthScales^)?
    (`tile` $tile^)? (`fused` $fused^)? attr-dict `:` functional-type(operands, results)
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
      "::mlir::Value":$weights, "::mlir::Value":$bias), [{
    build($_builder, $_state, type, input, weights, bias, ::mlir::Value(), AlgorithmAttr(),
          ::mlir::DenseI64ArrayAttr(), false);
  }]>];
  let extraClassDeclaration = NN_ProductDeclarations;
  let hasVerifier = 1;
}

def NN_RnnOp : NN_Op<"rnn", [Pure]> {
  let summary = "One recurrent layer, in one or two directions";
  let description = [{
    With D directions, G gates and H hidden units: the input is (T, N, I), the input weights
    (D, G * H, I), the recurrent weights (D, G * H, H), each bias (D, G * H) and each state
    (D, N, H). An LSTM has two states, the other cells one. The output is (T, N, D * H).

    LSTM gates are ordered input, forget, candidate, output. GRU gates are ordered reset, update,
    new, and the reset gate scales the recurrent product together with its bias.
  }];
  let arguments = (ins NN_Cell:$cell, NN_F32Tensor:$input, NN_F32Tensor:$inputWeights,
                       NN_F32Tensor:$recurrentWeights, NN_F32Tensor:$inputBias,
                       NN_F32Tensor:$recurrentBias, Variadic<NN_F32Tensor>:$states);
  let results = (outs NN_F32Tensor:$output, Variadic<NN_F32Tensor>:$finalStates);
  let assemblyFormat = "$cell operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def NN_RecurrenceOp : NN_Op<"recurrence", [Pure]> {
  let summary = "The sequential half of an nn.rnn";
  let description = [{
    The input is (T, N, D * G * H): every gate's input term, which one matmul computes for all steps.
    The weights are the recurrent ones, packed for `tile` as (D, panels, H, panel width), and the
    bias is the recurrent one. States and results are those of `nn.rnn`.
  }];
  let arguments = (ins NN_Cell:$cell, NN_F32Tensor:$input, NN_F32Tensor:$weights,
                       NN_F32Tensor:$bias, Variadic<NN_F32Tensor>:$states,
                       OptionalAttr<DenseI64ArrayAttr>:$tile);
  let results = (outs NN_F32Tensor:$output, Variadic<NN_F32Tensor>:$finalStates);
  let assemblyFormat = [{
    $cell operands (`tile` $tile^)? attr-dict `:` functional-type(operands, results)
  }];
}

//===-- Irregular work --------------------------------------------------------------------------===//

def NN_RoutineOp : NN_Op<"routine", [Pure]> {
  let summary = "Calls a function of compiler/routines";
  let description = [{
    The function gets the operands and results as dense row-major arrays, and then the `numbers`,
    each an expression or an f64. Threads share out the `items`, and `cycles` estimates their total
    cost. Workspace is a result that nothing reads.

    ```mlir
    %positions, %count = nn.routine "nonzero"(%mask) [] items(1) cycles(8)
        : (tensor<8xi1>) -> (tensor<8xi64>, tensor<1xi64>)
    ```
  }];
  let arguments = (ins StrAttr:$name, Variadic<AnyRankedTensor>:$tensors,
                       TypedArrayAttrBase<AnyAttrOf<[NN_ExprAttr, F64Attr]>,
                                          "a list of expressions and f64 values">:$numbers,
                       NN_ExprAttr:$items, NN_ExprAttr:$cycles);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let assemblyFormat = [{
    $name `(` $tensors `)` $numbers `items` `(` custom<Expr>($items) `)`
    `cycles` `(` custom<Expr>($cycles) `)` attr-dict `:` functional-type($tensors, $outputs)
  }];
}

def NN_MeasureOp : NN_Op<"measure"> {
  let summary = "Defines a symbol as the one element of a tensor";
  let description = [{
    The element is never negative. Later ops may use the symbol in extents that depend on the data,
    or in an `nn.require` that rejects the data.

    ```mlir
    nn.measure "kept" = %count : tensor<1xi64>
    ```
  }];
  let arguments = (ins StrAttr:$name, StaticShapeTensorOf<[I64]>:$count);
  let assemblyFormat = "$name `=` $count attr-dict `:` type($count)";
  let hasVerifier = 1;
}

include "dialects/nn/Control.td"

#endif // REMX_NN_OPS
