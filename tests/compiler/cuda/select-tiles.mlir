// RUN: remx-opt %s -cuda-select-tiles | FileCheck %s
// RUN: remx-opt %s -cuda-select-tiles=precision=f16 | FileCheck %s --check-prefix=F16
// RUN: remx-opt %s -cuda-select-tiles=libraries | FileCheck %s --check-prefix=CALLS

// A large product fills the card with the largest tile.
// CHECK-LABEL: @large
// CHECK: nn.matmul {{.*}} using direct tile [128, 64, 16, 8, 8, 128, 0]
// F16-LABEL: @large
// F16: tile [128, 64, 16, 4, 8, 256, 2]
// CALLS-LABEL: @large
// CALLS: nn.matmul {{.*}} using library
func.func @large(%x: tensor<4096x512xf32>, %w: tensor<512x512xf32>) -> tensor<4096x512xf32> {
  %0 = nn.matmul %x, %w : (tensor<4096x512xf32>, tensor<512x512xf32>) -> tensor<4096x512xf32>
  return %0 : tensor<4096x512xf32>
}

// One row leaves most of a block's threads to share out the depth.
// CHECK-LABEL: @one_row
// CHECK: nn.matmul {{.*}} using direct tile [1, 16, 256, 1, 4, 256, 0]
// F16-LABEL: @one_row
// F16: tile [1, 16, 256, 1, 4, 256, 0]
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
