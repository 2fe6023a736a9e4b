// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
!x = tensor<1x1x?xf32, #nn.exprs<[1, 1, w]>>
// CHECK-LABEL: func @windows_inside
func.func @windows_inside(%x: !x) -> !t {
  // CHECK: nn.reduce max_number i3 = 0 to 3
  // CHECK: nn.read %arg0[i0, i1, 2 * i2 + i3]
  %y = mx.pooling max %x kernel [3] stride [2] pad [0] valid : (!x) -> !t
  return %y : !t
}

// -----

// The window is clipped to the input, but the padding counts in the divisor.
!t = !mx.unknown
// CHECK-LABEL: func @padded
func.func @padded(%x: tensor<1x1x8xf32>) -> !t {
  // CHECK: nn.reduce add i3 = max({{.*}}) to min({{.*}})
  // CHECK: %[[COUNT:.*]] = arith.constant 3.0
  // CHECK: arith.divf %{{.*}}, %[[COUNT]]
  %y = mx.pooling avg %x kernel [3] stride [1] pad [1] valid : (tensor<1x1x8xf32>) -> !t
  return %y : !t
}
