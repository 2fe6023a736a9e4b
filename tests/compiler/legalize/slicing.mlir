// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @backwards
func.func @backwards(%x: tensor<9xf32>) -> !t {
  // CHECK: nn.compute : tensor<4xf32>
  // CHECK: nn.read %arg0[-2 * i0 + 7]
  %y = mx.slice %x axis 0 from -2 step -2 : (tensor<9xf32>) -> !t
  return %y : !t
}

// -----

// Only a piece that is used is computed.
!t = !mx.unknown
// CHECK-LABEL: func @split
func.func @split(%x: tensor<6xf32>) -> !t {
  // CHECK: nn.compute
  // CHECK-NEXT: nn.read %arg0[i0 + 4]
  // CHECK-NOT: nn.compute
  %y:3 = mx.split %x axis 0 : (tensor<6xf32>) -> (!t, !t, !t)
  return %y#2 : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @pad
func.func @pad(%x: tensor<2x4xf32>) -> !t {
  // CHECK: nn.when [i1 - 1, -i1 + 4]
  // CHECK: nn.read %arg0[i0, i1 - 1]
  %y = mx.pad constant %x width [0, 0, 1, 2] value 0.0 : (tensor<2x4xf32>) -> !t
  return %y : !t
}
