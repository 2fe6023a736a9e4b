// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @reduce
func.func @reduce(%x: tensor<2x3x4xf32>) {
  // CHECK: mx.reduce {{.*}} -> tensor<1x3x1xf32>
  %a = mx.reduce sum %x axes [1] exclude keepdims : (tensor<2x3x4xf32>) -> !t
  // CHECK: mx.reduce {{.*}} -> tensor<1xf32>
  %b = mx.reduce max %x : (tensor<2x3x4xf32>) -> !t
  // CHECK: mx.reduce {{.*}} -> tensor<i64>
  %c = mx.reduce argmax %x numpy : (tensor<2x3x4xf32>) -> !t
  return
}
