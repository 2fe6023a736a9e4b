// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// floor((h - 3) / 2) + 1 rows and floor((w + 2 - 3) / 2) + 1 columns. The weight fixes the channels.
!t = !mx.unknown
!x = tensor<?x?x?x?xf32, #nn.exprs<[n, c, h, w]>>
// CHECK-LABEL: func @convolution
func.func @convolution(%x: !x, %w: tensor<8x3x3x3xf32>) {
  // CHECK: nn.require [c - 3, -c + 3], "needs 3 channels
  // CHECK: nn.require [h - 3]
  // CHECK: mx.refine {{.*}} -> {{.*}}<[n, 3, h, w]>
  // CHECK: mx.convolution {{.*}} -> {{.*}}<[n, 8, floordiv(h + 1, 2) - 1, floordiv(w + 1, 2)]>
  %y = mx.convolution %x, %w filters 8 kernel [3, 3] stride [2, 2] dilate [1, 1] pad [0, 1] groups 1
      : (!x, tensor<8x3x3x3xf32>) -> !t
  return
}

// -----

// 2 * (w - 1) + 4 - 2 * 1 + 1.
!t = !mx.unknown
!x = tensor<1x4x?xf32, #nn.exprs<[1, 4, w]>>
// CHECK-LABEL: func @deconvolution
func.func @deconvolution(%x: !x, %w: tensor<4x3x4xf32>) {
  // CHECK: mx.deconvolution {{.*}} -> {{.*}}<[1, 6, 2 * w + 1]>
  %y = mx.deconvolution %x, %w filters 6 kernel [4] stride [2] dilate [1] pad [1] groups 2 adj [1]
      : (!x, tensor<4x3x4xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @channels_last(%x: tensor<1x8x8x3xf32>, %w: tensor<8x3x3x3xf32>) {
  // expected-error @below {{needs 3 channels, but its input has shape (1, 8, 8, 3)}}
  %y = mx.convolution %x, %w filters 8 kernel [3, 3] stride [2, 2] dilate [1, 1] pad [0, 1] groups 1
      : (tensor<1x8x8x3xf32>, tensor<8x3x3x3xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @wrong_weight(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>) {
  // expected-error @below {{needs a weight of shape (8, 3, 3, 3), not (4, 3, 3, 3)}}
  %y = mx.convolution %x, %w filters 8 kernel [3, 3] stride [2, 2] dilate [1, 1] pad [0, 1] groups 1
      : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> !t
  return
}
