#ifndef REMX_EXEC_OPS
#define REMX_EXEC_OPS

include "dialects/exec/Enums.td"
include "dialects/nn/Base.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Exec_Dialect : Dialect {
  let name = "exec";
  let cppNamespace = "::remx::exec";
  let summary = "Kernels, and the host program that gives them memory and launches them";
  let description = [{
    Every tensor has a place in memory here, but nothing is particular to a processor. The host
    program runs from top to bottom, but for its loops. It sees memory as untyped addresses, and extents as the named
    symbols of the nn dialect, each defined once, before its first use.
  }];
  let dependentDialects = ["::remx::nn::NNDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Exec_Address : TypeDef<Exec_Dialect, "Address"> {
  let mnemonic = "address";
  let summary = "a position in memory";
}

class Exec_Op<string mnemonic, list<Trait> traits = []> : Op<Exec_Dialect, mnemonic, traits>;
class Exec_HostOp<string mnemonic, list<Trait> traits = []>
    : Exec_Op<mnemonic, traits # [ParentOneOf<["ProgramOp", "LoopOp"]>]>;

//===-- Kernels ---------------------------------------------------------------------------------===//

def Exec_KernelOp : Exec_Op<"kernel", [Symbol, IsolatedFromAbove, SingleBlock]> {
  let summary = "nn ops that run as one pass over memory";
  let description = [{
    Every op of the body but the last is `fused` with the next. `strides` has the element strides of each
    argument, then of each result. A launch passes one address for each, in that order.

    ```mlir
    exec.kernel @copy strides [#nn.exprs<[1, 4]>, #nn.exprs<[8, 1]>] {
    ^bb0(%x: tensor<4x8xf32>):
      %y = nn.compute : tensor<4x8xf32> { ... }
      exec.return %y : tensor<4x8xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypedArrayAttrBase<NN_ExprsAttr, "a list of strides">:$strides);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$sym_name `strides` $strides attr-dict-with-keyword $bodyRegion";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The tensors that are in memory: the arguments, then the results.
    ::llvm::SmallVector<::mlir::Value> getStoredTensors();
  }];
}

def Exec_ReturnOp : Exec_Op<"return", [Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "The tensors that a kernel stores";
  let arguments = (ins Variadic<AnyRankedTensor>:$tensors);
  let assemblyFormat = "$tensors attr-dict `:` type($tensors)";
}

//===-- The host program ------------------------------------------------------------------------===//

def Exec_ProgramOp : Exec_Op<"program", [IsolatedFromAbove, SingleBlock, NoTerminator,
                                         NoRegionArguments]> {
  let summary = "What one call of the module does";
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "attr-dict-with-keyword $bodyRegion";
}

def Exec_InputOp : Exec_HostOp<"input"> {
  let summary = "The caller's next input";
  let description = [{
    An extent that is a new symbol defines it. The call is rejected if any other extent differs.
  }];
  let arguments = (ins StrAttr:$name, TypeAttrOf<AnyRankedTensor>:$tensor);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "$name attr-dict `:` $tensor";
}

def Exec_OutputOp : Exec_HostOp<"output"> {
  let summary = "Allocates one of the call's results, dense and row-major";
  let arguments = (ins I64Attr:$position, StrAttr:$name, TypeAttrOf<AnyRankedTensor>:$tensor);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "$position $name attr-dict `:` $tensor";
}

def Exec_WeightOp : Exec_HostOp<"weight", [Pure]> {
  let summary = "The data of a weight, which is stored in the module";
  let arguments = (ins StrAttr:$name, I64Attr:$bytes);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "$name `(` $bytes `)` attr-dict";
}

def Exec_BufferOp : Exec_HostOp<"buffer"> {
  let summary = "Uninitialised memory for an intermediate tensor";
  let description = [{
    Planning moves these into the arena, except where the size depends on the data.
  }];
  let arguments = (ins NN_ExprAttr:$bytes);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "`(` custom<Expr>($bytes) `)` attr-dict";
}

def Exec_ArenaOp : Exec_HostOp<"arena"> {
  let summary = "The one block of memory that holds every planned buffer";
  let arguments = (ins NN_ExprAttr:$bytes);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "`(` custom<Expr>($bytes) `)` attr-dict";
}

def Exec_OffsetOp : Exec_HostOp<"offset", [Pure]> {
  let summary = "An address some bytes past another";
  let arguments = (ins Exec_Address:$base, NN_ExprAttr:$bytes);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "$base `(` custom<Expr>($bytes) `)` attr-dict";
}

def Exec_NullOp : Exec_HostOp<"null", [Pure]> {
  let summary = "The address of an absent operand";
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "attr-dict";
}

def Exec_LetOp : Exec_HostOp<"let"> {
  let summary = "Defines a symbol by an expression";
  let arguments = (ins StrAttr:$name, NN_ExprAttr:$value);
  let assemblyFormat = "$name `=` `(` custom<Expr>($value) `)` attr-dict";
}

def Exec_MeasureOp : Exec_HostOp<"measure"> {
  let summary = "Defines a symbol as the i64 that a kernel left in memory";
  let arguments = (ins StrAttr:$name, Exec_Address:$address);
  let assemblyFormat = "$name `=` $address attr-dict";
}

def Exec_SelectOp : Exec_HostOp<"select", [Pure]> {
  let summary = "The first address if the expression is at least zero, else the second";
  let arguments = (ins NN_ExprAttr:$condition, Exec_Address:$first, Exec_Address:$second);
  let results = (outs Exec_Address:$result);
  let assemblyFormat = "`(` custom<Expr>($condition) `)` $first `,` $second attr-dict";
}

def Exec_LoopOp : Exec_HostOp<"loop", [SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "Runs its body at most `rounds` times";
  let description = [{
    The symbol `counter` is the number of rounds finished, both in the body and after it. A branch is
    a loop of one round or none.
  }];
  let arguments = (ins StrAttr:$counter, NN_ExprAttr:$rounds);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$counter `to` ` ` `(` custom<Expr>($rounds) `)` attr-dict-with-keyword $bodyRegion";
}

def Exec_WhileOp : Exec_Op<"while", [HasParent<"LoopOp">]> {
  let summary = "Leaves the loop if the i64 at an address is zero";
  let arguments = (ins Exec_Address:$flag);
  let assemblyFormat = "$flag attr-dict";
}

def Exec_CustomOp : Exec_HostOp<"custom"> {
  let summary = "Runs a user-defined operator";
  let description = [{ `signature` has the tensor type at each address: inputs, then outputs. }];
  let arguments = (ins StrAttr:$opType, Variadic<Exec_Address>:$addresses, StrArrayAttr:$keys,
                       StrArrayAttr:$values, TypeAttrOf<FunctionType>:$signature);
  let assemblyFormat = "$opType `(` $addresses `)` $keys `=` $values attr-dict `:` $signature";
}

def Exec_SeedOp : Exec_HostOp<"seed"> {
  let summary = "Stores the runtime's next random key, an i64";
  let arguments = (ins Exec_Address:$address);
  let assemblyFormat = "$address attr-dict";
}

def Exec_LaunchOp : Exec_HostOp<"launch", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel to completion";
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<Exec_Address>:$addresses,
                       DefaultValuedAttr<I64Attr, "0">:$flops);
  let assemblyFormat = "$kernel `(` $addresses `)` attr-dict";
}

def Exec_CallOp : Exec_HostOp<"call"> {
  let summary = "Runs a library routine";
  let description = [{
    The addresses and then the words make up the routine's frame, as `remx/library_calls.h` has it.
  }];
  let arguments = (ins Exec_Routine:$routine, Variadic<Exec_Address>:$addresses,
                       NN_ExprsAttr:$words, DefaultValuedAttr<I64Attr, "0">:$flops);
  let assemblyFormat = "$routine `(` $addresses `)` custom<Exprs>($words) attr-dict";
  let hasVerifier = 1;
}

#endif // REMX_EXEC_OPS
