// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @views
func.func @views(%x: tensor<2x3x4xf32>) -> (!t, !t, !t, !t) {
  // CHECK: nn.read %arg0[i0, i2, i1]
  %a = mx.swap_axes %x axes 1, -1 : (tensor<2x3x4xf32>) -> !t
  // CHECK: nn.read %arg0[i0, -i1 + 2, i2]
  %b = mx.reverse %x axes [1] : (tensor<2x3x4xf32>) -> !t
  // CHECK: nn.read %arg0[i0, i1, floordiv(i2, 2)]
  %c = mx.repeat %x repeats 2 axis 2 : (tensor<2x3x4xf32>) -> !t
  // CHECK: nn.read %arg0[i0, i1, 2 * i2 + i3]
  %d = mx.reshape %x shape [0, 0, 2, 2] : (tensor<2x3x4xf32>) -> !t
  return %a, %b, %c, %d : !t, !t, !t, !t
}
