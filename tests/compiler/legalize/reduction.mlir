// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @mean
func.func @mean(%x: tensor<2x3x4xf32>) -> !t {
  // CHECK: nn.reduce add i1 = 0 to 2
  // CHECK: nn.reduce add i2 = 0 to 4
  // CHECK: nn.read %arg0[i1, i0, i2]
  // CHECK: arith.constant 8.0
  %y = mx.reduce mean %x axes [0, -1] : (tensor<2x3x4xf32>) -> !t
  return %y : !t
}

// -----

// The least position that holds the maximum.
!t = !mx.unknown
// CHECK-LABEL: func @argmax
func.func @argmax(%x: tensor<2x3xf32>) -> !t {
  // CHECK: nn.reduce max {{.*}} : f32
  // CHECK: nn.reduce min {{.*}} : i64
  // CHECK: arith.sitofp
  %y = mx.reduce argmax %x axes [1] : (tensor<2x3xf32>) -> !t
  return %y : !t
}
