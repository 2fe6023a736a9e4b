// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
!x = tensor<1x1x?x?xf32, #nn.exprs<[1, 1, h, w]>>
// CHECK-LABEL: func @upsample
func.func @upsample(%x: !x) -> !t {
  // CHECK: nn.read %arg0[i0, i1, floordiv(i2, 2), floordiv(i3, 2)]
  %y = mx.upsample %x scale 2 : (!x) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @bilinear
func.func @bilinear(%x: tensor<1x1x4x4xf32>) -> !t {
  // CHECK-COUNT-4: nn.read %arg0[i0, i1, v0, v1]
  %y = mx.bilinear_resize size %x with [7.0, 9.0] : (tensor<1x1x4x4xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @to_tensor
func.func @to_tensor(%x: tensor<4x5x3xui8>) -> !t {
  // CHECK: nn.read %arg0[i1, i2, i0]
  // CHECK: arith.extui
  // CHECK: arith.constant 2.550000e+02
  %y = mx.image_to_tensor %x : (tensor<4x5x3xui8>) -> !t
  return %y : !t
}
