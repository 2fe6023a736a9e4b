#ifndef REMX_EXEC_ENUMS
#define REMX_EXEC_ENUMS

include "mlir/IR/EnumAttr.td"

def Exec_Routine : I32EnumAttr<"Routine", "a library routine", [
  I32EnumAttrCase<"Convolution", 0, "convolution">,
  I32EnumAttrCase<"Matmul", 1, "matmul">,
  I32EnumAttrCase<"Rnn", 2, "rnn">
]> {
  let cppNamespace = "::remx::exec";
}

#endif // REMX_EXEC_ENUMS
