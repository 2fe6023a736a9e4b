#ifndef REMX_MX_BASE
#define REMX_MX_BASE

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MX_Dialect : Dialect {
  let name = "mx";
  let cppNamespace = "::remx::mx";
  let summary = "MXNet's operators, with typed attributes";
  let description = [{
    Many operator names map onto each op. A negative axis counts from the last one.

    Results start as `!mx.unknown`; `mx-infer-shapes` gives them the tensor types of the nn dialect.
    An op's location is the name of its node, and inside that the name of its MXNet operator.

    The verifiers check attributes alone. Their messages reach users unchanged, so they are worded
    in MXNet's terms.
  }];
  let dependentDialects = ["::remx::nn::NNDialect"];
  let useDefaultTypePrinterParser = 1;
}

def MX_Unknown : TypeDef<MX_Dialect, "Unknown"> {
  let mnemonic = "unknown";
  let summary = "a tensor whose shape and element type are yet to be inferred";
}

def MX_Tensor : AnyTypeOf<[MX_Unknown, AnyRankedTensor]>;

def MX_Int : SignlessIntegerAttrBase<I64, "integer"> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}

def MX_Real : FloatAttrBase<F64, "number"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}

// Not a dense array, which prints only seven digits and cannot read back an infinity.
def MX_Reals : TypedArrayAttrBase<F64Attr, "numbers"> {
  let returnType = "::llvm::SmallVector<double, 4>";
  let convertFromStorage = "::remx::mx::toReals($_self)";
  let constBuilderCall = "$_builder.getF64ArrayAttr($0)";
}

defvar MX_Ints = DenseI64ArrayAttr;
defvar MX_DType = TypeAttrOf<AnyTypeOf<[AnyFloat, AnyInteger]>>;

// `MX_Enum<"Kind", "...", ["LogicalAnd"]>` has the case `Kind::LogicalAnd`, written `logical_and`.
class MX_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
        I32EnumAttrCase<cases[i], i, !substr(!foldl(cases[i], !range(26), text, letter,
          !subst(!substr("ABCDEFGHIJKLMNOPQRSTUVWXYZ", letter, 1),
                 "_" # !substr("abcdefghijklmnopqrstuvwxyz", letter, 1), text)), 1)>)> {
  let cppNamespace = "::remx::mx";
}

// `syntax` is the assembly format up to the types.
class MX_Op<string mnemonic, string syntax> : Op<MX_Dialect, mnemonic, [Pure]> {
  let results = (outs MX_Tensor:$result);
  let assemblyFormat = syntax # " attr-dict `:` functional-type(operands, results)";
}

#endif // REMX_MX_BASE
