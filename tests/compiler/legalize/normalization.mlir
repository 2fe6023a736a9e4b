// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

// Gamma, the second argument, is not read.
!t = !mx.unknown
// CHECK-LABEL: func @fix_gamma
func.func @fix_gamma(%x: tensor<1x8xf32>, %gamma: tensor<8xf32>, %s: tensor<8xf32>) -> !t {
  // CHECK-NOT: nn.read %arg1
  // CHECK: nn.scale_shift %arg0, {{.*}} axis 1
  %y = mx.batch_norm %x, %gamma, %s, %s, %s axis 1 eps 0.001 fix_gamma
      : (tensor<1x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> !t
  return %y : !t
}

// -----

// Each reduction is in the compute that uses it, where it can be hoisted.
!t = !mx.unknown
// CHECK-LABEL: func @softmax
func.func @softmax(%x: tensor<2x5x3xf32>) -> !t {
  // CHECK: nn.reduce max_number i3 = 0 to 5
  // CHECK: nn.read %arg0[i0, i3, i2]
  // CHECK: math.exp
  // CHECK: nn.compute
  // CHECK: nn.reduce add i3 = 0 to 5
  // CHECK-NOT: math.exp
  %y = mx.softmax %x axis 1 : (tensor<2x5x3xf32>) -> !t
  return %y : !t
}
