// RUN: remx-opt %s -cuda-select-tiles | FileCheck %s

// A large product fills the card with the largest tile.
// CHECK-LABEL: @large
// CHECK: nn.matmul {{.*}} using direct tile [128, 64, 16, 8]
func.func @large(%x: tensor<4096x512xf32>, %w: tensor<512x512xf32>) -> tensor<4096x512xf32> {
  %0 = nn.matmul %x, %w : (tensor<4096x512xf32>, tensor<512x512xf32>) -> tensor<4096x512xf32>
  return %0 : tensor<4096x512xf32>
}

// One row leaves most of a block's threads to share out the depth.
// CHECK-LABEL: @one_row
// CHECK: nn.matmul {{.*}} using direct tile [1, 16, 256, 1]
func.func @one_row(%x: tensor<1x512xf32>, %w: tensor<512x512xf32>) -> tensor<1x512xf32> {
  %0 = nn.matmul %x, %w : (tensor<1x512xf32>, tensor<512x512xf32>) -> tensor<1x512xf32>
  return %0 : tensor<1x512xf32>
}

// CHECK-LABEL: @depthwise
// CHECK-NOT: nn.conv
// CHECK: nn.reduce add
func.func @depthwise(%x: tensor<1x8x5x5xf32>, %w: tensor<8x1x3x3xf32>) -> tensor<1x8x3x3xf32> {
  %0 = nn.conv %x, %w window [3, 3] strides [1, 1] dilations [1, 1] pads [0, 0] groups 8
      : (tensor<1x8x5x5xf32>, tensor<8x1x3x3xf32>) -> tensor<1x8x3x3xf32>
  return %0 : tensor<1x8x3x3xf32>
}
