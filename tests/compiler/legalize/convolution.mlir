// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

// One spatial axis becomes the width.
!t = !mx.unknown
// CHECK-LABEL: func @line
func.func @line(%x: tensor<1x4x9xf32>, %w: tensor<8x2x3xf32>) -> !t {
  // CHECK: nn.conv {{.*}} window [1, 3] strides [1, 2] dilations [1, 1] pads [0, 1] groups 2
  // CHECK-SAME: -> tensor<1x8x1x5xf32>
  %y = mx.convolution %x, %w filters 8 kernel [3] stride [2] dilate [1] pad [1] groups 2
      : (tensor<1x4x9xf32>, tensor<8x2x3xf32>) -> !t
  return %y : !t
}

// -----

// Each of the 2 x 2 phases has 3 channels and half the kernel's taps on each axis.
!t = !mx.unknown
// CHECK-LABEL: func @subpixels
func.func @subpixels(%x: tensor<1x4x5x5xf32>, %w: tensor<4x3x4x4xf32>) -> !t {
  // CHECK: %[[CONV:.*]] = nn.conv {{.*}} window [2, 2] strides [1, 1] {{.*}} -> tensor<1x12x6x6xf32>
  // CHECK: nn.compute : tensor<1x3x10x10xf32>
  // CHECK: nn.read %[[CONV]][i0, {{.*}}, floordiv(i2 + 1, 2), floordiv(i3 + 1, 2)]
  %y = mx.deconvolution %x, %w filters 3 kernel [4, 4] stride [2, 2] dilate [1, 1] pad [1, 1] groups 1 adj [0, 0]
      : (tensor<1x4x5x5xf32>, tensor<4x3x4x4xf32>) -> !t
  return %y : !t
}

// -----

// One channel to a group is too little for a matrix kernel.
!t = !mx.unknown
// CHECK-LABEL: func @shallow
func.func @shallow(%x: tensor<1x4x5xf32>, %w: tensor<4x1x4xf32>) -> !t {
  // CHECK-NOT: nn.conv
  // CHECK: nn.reduce add
  %y = mx.deconvolution %x, %w filters 4 kernel [4] stride [2] dilate [1] pad [1] groups 4 adj [0]
      : (tensor<1x4x5xf32>, tensor<4x1x4xf32>) -> !t
  return %y : !t
}
