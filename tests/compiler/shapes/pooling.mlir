// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// (7 - 2) / 2 + 1 rounded down and up, and 7 / 2 rounded up.
!t = !mx.unknown
// CHECK-LABEL: func @conventions
func.func @conventions(%x: tensor<1x1x7xf32>) {
  // CHECK: mx.pooling {{.*}} -> tensor<1x1x3xf32>
  %valid = mx.pooling max %x kernel [2] stride [2] pad [0] valid : (tensor<1x1x7xf32>) -> !t
  // CHECK: mx.pooling {{.*}} -> tensor<1x1x4xf32>
  %full = mx.pooling max %x kernel [2] stride [2] pad [0] full : (tensor<1x1x7xf32>) -> !t
  // CHECK: mx.pooling {{.*}} -> tensor<1x1x4xf32>
  %same = mx.pooling max %x kernel [2] stride [2] pad [0] same : (tensor<1x1x7xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
!x = tensor<?x8x?x?xf32, #nn.exprs<[n, 8, h, w]>>
// CHECK-LABEL: func @global
func.func @global(%x: !x) {
  // CHECK: mx.global_pooling {{.*}} -> {{.*}}<[n, 8, 1, 1]>
  %y = mx.global_pooling avg %x : (!x) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @small_input(%x: tensor<1x1x2xf32>) {
  // expected-error @below {{the kernel (3) does not fit in an input of shape (1, 1, 2)}}
  %y = mx.pooling max %x kernel [3] stride [1] pad [0] valid : (tensor<1x1x2xf32>) -> !t
  return
}
