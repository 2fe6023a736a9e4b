// RUN: remx-opt %s -nn-to-exec | FileCheck %s
// RUN: remx-opt %s -nn-to-exec -exec-merge-kernels | FileCheck %s --check-prefix=MERGED

// Each half of the input goes to the other half of the output. The concatenation takes no kernel:
// its parts are written in place, with its row stride of 8. The halves start 4 floats apart, and with
// that offset in the addresses their two kernels are the same.

// CHECK-COUNT-2: exec.kernel @{{.*}} strides [#nn.exprs<[8, 1]>, #nn.exprs<[8, 1]>]
// CHECK:      exec.program
// CHECK-NEXT:   %[[IN:.*]] = exec.input "data"
// CHECK-NEXT:   %[[RIGHT:.*]] = exec.offset %[[IN]](16)
// CHECK-NEXT:   %[[OUT:.*]] = exec.output 0 "swapped"
// CHECK-NEXT:   exec.launch @kernel0(%[[RIGHT]], %[[OUT]])
// CHECK-NEXT:   %[[SECOND:.*]] = exec.offset %[[OUT]](16)
// CHECK-NEXT:   exec.launch @kernel1(%[[IN]], %[[SECOND]])

// MERGED:     exec.kernel @kernel0
// MERGED-NOT: exec.kernel
// MERGED-COUNT-2: exec.launch @kernel0
func.func @main(%x: tensor<2x8xf32> {nn.name = "data"}) -> (tensor<2x8xf32> {nn.name = "swapped"}) {
  %0 = nn.compute order [0, 1] : tensor<2x4xf32> {
    %a = nn.read %x[i0, i1 + 4] : tensor<2x8xf32>
    nn.yield %a : f32
  }
  %1 = nn.compute order [0, 1] : tensor<2x4xf32> {
    %a = nn.read %x[i0, i1] : tensor<2x8xf32>
    nn.yield %a : f32
  }
  %2 = nn.concat %0, %1 axis 1 order [0, 1] : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x8xf32>
  return %2 : tensor<2x8xf32>
}
