// RUN: remx-opt %s -nn-subsample | FileCheck %s

// The last layer takes every other pixel of 7, so the two before it compute 4.
// CHECK: nn.conv {{.*}} window [3, 3] strides [2, 2] {{.*}} -> tensor<1x2x4x4xf32>
// CHECK: nn.compute : tensor<1x2x4x4xf32>
// CHECK:   nn.read %0[i0, i1, i2, i3]
// CHECK:   nn.read %arg0[i0, i1, 2 * i2, 2 * i3]
// CHECK: nn.conv {{.*}} window [1, 1] strides [1, 1]
!image = tensor<1x2x7x7xf32>
func.func @residual(%x: !image, %w3: tensor<2x2x3x3xf32>, %w1: tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32> {
  %0 = nn.conv %x, %w3 window [3, 3] strides [1, 1] dilations [1, 1] pads [1, 1] groups 1
      : (!image, tensor<2x2x3x3xf32>) -> !image
  %1 = nn.compute : !image {
    %a = nn.read %0[i0, i1, i2, i3] : !image
    %b = nn.read %x[i0, i1, i2, i3] : !image
    %sum = arith.addf %a, %b : f32
    nn.yield %sum : f32
  }
  %2 = nn.conv %1, %w1 window [1, 1] strides [2, 2] dilations [1, 1] pads [0, 0] groups 1
      : (!image, tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32>
  return %2 : tensor<1x2x4x4xf32>
}
