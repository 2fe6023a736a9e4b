// RUN: remx-opt %s -nn-merge-siblings | FileCheck %s

// Two heads of 2 and 4 filters become one convolution of 6. The second takes channels 2 to 5.
// CHECK:     nn.concat {{.*}} -> tensor<6x8x1x1xf32>
// CHECK:     %[[BOTH:.*]] = nn.conv {{.*}} -> tensor<1x6x5x5xf32>
// CHECK:     nn.read %[[BOTH]][i0, i1, i2, i3]
// CHECK:     nn.read %[[BOTH]][i0, i1 + 2, i2, i3]
// CHECK-NOT: nn.conv
!image = tensor<1x8x5x5xf32>
func.func @heads(%x: !image) -> (tensor<1x2x5x5xf32>, tensor<1x4x5x5xf32>) {
  %w2 = nn.constant "scores" : tensor<2x8x1x1xf32>
  %0 = nn.conv %x, %w2 window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (!image, tensor<2x8x1x1xf32>) -> tensor<1x2x5x5xf32>
  %w4 = nn.constant "boxes" : tensor<4x8x1x1xf32>
  %1 = nn.conv %x, %w4 window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (!image, tensor<4x8x1x1xf32>) -> tensor<1x4x5x5xf32>
  return %0, %1 : tensor<1x2x5x5xf32>, tensor<1x4x5x5xf32>
}
