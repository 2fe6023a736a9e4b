// RUN: remx-opt %s | remx-opt | FileCheck %s

// CHECK: exec.kernel @copy strides [#nn.exprs<[2]>, #nn.exprs<[1]>]
exec.kernel @copy strides [#nn.exprs<[2]>, #nn.exprs<[1]>] {
^bb0(%x: tensor<4xf32>):
  %y = nn.compute : tensor<4xf32> {
    %0 = nn.read %x[i0] : tensor<4xf32>
    nn.yield %0 : f32
  }
  exec.return %y : tensor<4xf32>
}

// CHECK:      exec.program
// CHECK-NEXT:   %[[X:.*]] = exec.input "data" : tensor<?xf32, #nn.exprs<[n]>>
// CHECK-NEXT:   exec.let "bytes" = (4 * n)
// CHECK-NEXT:   %[[ARENA:.*]] = exec.arena(bytes)
// CHECK-NEXT:   exec.offset %[[ARENA]](64)
// CHECK-NEXT:   exec.weight "w"(16)
// CHECK-NEXT:   exec.measure "kept" = %[[ARENA]]
// CHECK-NEXT:   exec.buffer(kept)
// CHECK-NEXT:   %[[Y:.*]] = exec.output 0 "out" : tensor<4xf32>
// CHECK-NEXT:   exec.launch @copy(%[[X]], %[[Y]])
exec.program {
  %x = exec.input "data" : tensor<?xf32, #nn.exprs<[n]>>
  exec.let "bytes" = (n * 4)
  %arena = exec.arena(bytes)
  %part = exec.offset %arena(64)
  %w = exec.weight "w"(16)
  exec.measure "kept" = %arena
  %b = exec.buffer(kept)
  %y = exec.output 0 "out" : tensor<4xf32>
  exec.launch @copy(%x, %y)
}
