// Operators whose result at a position depends only on their inputs at that position.

// In both lists the predicates come last, from `IsFinite` and from `Equal` on.
def MX_UnaryKind : MX_Enum<"UnaryKind", "a function of one value", [
  "Abs", "Arccos", "Arccosh", "Arcsin", "Arcsinh", "Arctan", "Arctanh", "Around", "BitwiseNot",
  "Cbrt", "Ceil", "Clip", "Cos", "Cosh", "Degrees", "Digamma", "DivSqrtDim", "Elu", "Erf", "Erfinv",
  "Exp", "Expm1", "Floor", "Gamma", "Gammaln", "Gelu", "GeluTanh", "HardSigmoid", "Leaky", "Log",
  "Log10", "Log1p", "Log2", "LogSigmoid", "LogicalNot", "Mish", "NanToNum", "Negative", "Radians",
  "Rcbrt", "Reciprocal", "Relu", "Rint", "Round", "Rsqrt", "Selu", "Sigmoid", "Sign", "Sin", "Sinh",
  "SmoothL1", "Softrelu", "Softsign", "Sqrt", "Square", "Tan", "Tanh", "Trunc",
  "IsFinite", "IsInf", "IsNan", "IsNegInf", "IsPosInf"
]>;

// Those from `BitwiseAnd` to `ShiftRight` take only integers.
def MX_BinaryKind : MX_Enum<"BinaryKind", "a function of two values", [
  "Add", "Sub", "Mul", "Div", "Mod", "Power", "Maximum", "Minimum", "Hypot",
  "Arctan2", "Copysign", "FloorDiv", "Fmax", "Fmin", "Fmod", "Ldexp", "LogAddExp",
  "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Gcd", "Lcm", "ShiftLeft", "ShiftRight",
  "Equal", "NotEqual", "Greater", "GreaterEqual", "Lesser", "LesserEqual",
  "LogicalAnd", "LogicalOr", "LogicalXor"
]>;

def MX_UnaryOp : MX_Op<"unary", "$kind operands (`with` $parameters^)? (`real` $real^)?"> {
  let summary = "Applies a function to each element";
  let description = [{
    The parameters are the bounds of `clip`, the slope of `leaky` and `elu`, the slope and offset of
    `hard_sigmoid`, the sigma of `smooth_l1`, the decimals of `around`, and what `nan_to_num` puts
    for NaN and each infinity, within the type's finite range.

    A predicate gives booleans. The others keep the type, but with `real` integers become float32,
    or float16 if they are narrower.

    ```mlir
    %y = mx.unary clip %x with [0.0, 6.0] : (tensor<4xf32>) -> !mx.unknown
    ```
  }];
  let arguments = (ins MX_UnaryKind:$kind, MX_Tensor:$input,
                       DefaultValuedAttr<MX_Reals, "{}">:$parameters, UnitAttr:$real);
  let hasVerifier = 1;
}

def MX_BinaryOp : MX_Op<"binary",
    "$kind operands (`broadcast` $broadcast^)? (`numpy` $numpy^)?"> {
  let summary = "Combines two tensors element by element";
  let description = [{
    Without `numpy` the inputs and the result share one type, and a predicate gives 0 or 1. With it
    the inputs are promoted to a common type, predicates give booleans, and `div` gives floats.
  }];
  let arguments = (ins MX_BinaryKind:$kind, MX_Tensor:$lhs, MX_Tensor:$rhs, UnitAttr:$broadcast,
                       UnitAttr:$numpy);
  let extraClassDeclaration = [{
    /// The type in which elements of types `lhs` and `rhs` are combined.
    ::mlir::Type getCommonType(::mlir::Type lhs, ::mlir::Type rhs);
  }];
}

def MX_ScalarOp : MX_Op<"scalar", [{
    $kind $input `,` $scalar (`reversed` $reversed^)? (`fractional` $fractional^)?
    (`numpy` $numpy^)? }]> {
  let summary = "Combines each element with a number";
  let description = [{
    The number is the right operand unless `reversed`. It is first cast to the tensor's type, except
    that with `fractional` an integer tensor becomes float64. `numpy` is as for `mx.binary`.
  }];
  let arguments = (ins MX_BinaryKind:$kind, MX_Tensor:$input, MX_Real:$scalar, UnitAttr:$reversed,
                       UnitAttr:$fractional, UnitAttr:$numpy);
  let extraClassDeclaration = [{
    /// The type in which elements of type `input` are combined with the number.
    ::mlir::Type getCommonType(::mlir::Type input);
    /// The exponent, if this is a power that a few multiplications compute.
    std::optional<int64_t> getSmallExponent();
  }];
}

def MX_PReluOp : MX_Op<"prelu", "operands"> {
  let summary = "Scales negative elements by learned slopes";
  let description = [{
    Slopes of rank 1 run along axis 1, and those of a higher rank along the leading axes. An extent
    of 1 is shared.
  }];
  let arguments = (ins MX_Tensor:$input, MX_Tensor:$slopes);
  let extraClassDeclaration = [{
    /// The axis of the input that the first axis of the slopes lines up with.
    static size_t getFirstAxis(size_t inputRank, size_t slopesRank) {
      return slopesRank == 1 && inputRank > 1 ? 1 : 0;
    }
  }];
}

def MX_CastOp : MX_Op<"cast", "operands `to` $dtype (`amp` $amp^)?"> {
  let summary = "Converts each element";
  let description = [{ With `amp`, only floats of 32 bits or fewer are converted. }];
  let arguments = (ins MX_Tensor:$input, MX_DType:$dtype, UnitAttr:$amp);
}

def MX_MulticastOp : MX_Op<"multicast", "operands (`narrow` $narrow^)?"> {
  let summary = "Converts floats of 32 bits or fewer to the widest, or narrowest, type among them";
  let arguments = (ins Variadic<MX_Tensor>:$inputs, UnitAttr:$narrow);
  let results = (outs Variadic<MX_Tensor>:$outputs);
  let hasVerifier = 1;
}

def MX_WhereOp : MX_Op<"where", "operands (`numpy` $numpy^)?"> {
  let summary = "Chooses between two tensors";
  let description = [{
    With `numpy` all three inputs broadcast. Without, they have one shape, except that a condition
    of rank 1 chooses along axis 0.
  }];
  let arguments = (ins MX_Tensor:$condition, MX_Tensor:$whereTrue, MX_Tensor:$whereFalse,
                       UnitAttr:$numpy);
}
