// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

!t = !mx.unknown
!x = tensor<?x4x?xf32, #nn.exprs<[n, 4, w]>>
// CHECK-LABEL: func @fully_connected
func.func @fully_connected(%x: !x, %k: tensor<10x24xf32>) {
  // CHECK: nn.require [-w + 6, w - 6], "needs 24 features
  // CHECK: mx.fully_connected {{.*}} -> {{.*}}<[n, 10]>
  %y = mx.fully_connected %x, %k units 10 flatten : (!x, tensor<10x24xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @products
func.func @products(%a: tensor<2x3x4xf32>, %b: tensor<4x5x6xf32>, %c: tensor<5x1x4x7xf32>) {
  // CHECK: mx.dot {{.*}} -> tensor<2x3x5x6xf32>
  %y = mx.dot %a, %b : (tensor<2x3x4xf32>, tensor<4x5x6xf32>) -> !t
  // CHECK: mx.batch_dot {{.*}} -> tensor<5x2x3x7xf32>
  %z = mx.batch_dot %a, %c numpy : (tensor<2x3x4xf32>, tensor<5x1x4x7xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @mismatch(%a: tensor<2x3x4xf32>) {
  // expected-error @below {{cannot multiply the shapes (2, 3, 4) and (2, 3, 4)}}
  %y = mx.batch_dot %a, %a : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> !t
  return
}
