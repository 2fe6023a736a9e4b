// What MXNet's quantised operators need beyond the float ones. The importer writes their scales
// and ranges as ordinary arithmetic on tensors of one element.

def MX_SaturateOp : MX_Op<"saturate", "operands `to` $dtype"> {
  let summary = "Rounds floats to the nearest integer that a type holds, and halves to even";
  let description = [{
    The type is `dtype`, unless there are tensors `like` and all have 8-bit integers. It is then
    uint8 if all are unsigned, else int8.
  }];
  let arguments = (ins MX_Tensor:$input, Variadic<MX_Tensor>:$like, MX_DType:$dtype);
}

def MX_ByTypeOp : MX_Op<"by_type", "operands $values"> {
  let summary = "One float32, chosen by the element type of a tensor";
  let description = [{
    The values are for int8, for uint8 and, if there is a third, for any other type.

    ```mlir
    %steps = mx.by_type %x [127.5, 255.5] : (tensor<4xui8>) -> tensor<1xf32>
    ```
  }];
  let arguments = (ins MX_Tensor:$input, ConfinedAttr<MX_Reals, [ArrayMinCount<2>]>:$values);
}
