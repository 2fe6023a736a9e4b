// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @fully_connected
func.func @fully_connected(%x: tensor<2x3x4xf32>, %w: tensor<5x12xf32>, %b: tensor<5xf32>) -> !t {
  // CHECK: nn.read %arg1[i1, i0]
  // CHECK: nn.matmul {{.*}} : (tensor<2x12xf32>, tensor<12x5xf32>, tensor<5xf32>)
  %y = mx.fully_connected %x, %w, %b units 5 flatten
      : (tensor<2x3x4xf32>, tensor<5x12xf32>, tensor<5xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @double_precision
func.func @double_precision(%a: tensor<2x3xf64>, %b: tensor<3x4xf64>) -> !t {
  // CHECK: nn.reduce add i2 = 0 to 3 : f64
  // CHECK: nn.read %arg0[i0, i2]
  // CHECK: nn.read %arg1[i2, i1]
  %y = mx.dot %a, %b : (tensor<2x3xf64>, tensor<3x4xf64>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// The third factor shares a label with the first, so it goes before the second.
// CHECK-LABEL: func @einsum_is_matmuls
func.func @einsum_is_matmuls(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>, %c: tensor<3x4xf32>) -> !t {
  // CHECK: nn.matmul {{.*}} : (tensor<2x3xf32>, tensor<3x4xf32>)
  // CHECK: nn.matmul {{.*}} : (tensor<2x4xf32>, tensor<4x5xf32>)
  %y = mx.contract einsum %a, %b, %c as "ab,cd,bc"
      : (tensor<2x3xf32>, tensor<4x5xf32>, tensor<3x4xf32>) -> !t
  return %y : !t
}
