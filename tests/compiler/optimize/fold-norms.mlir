// RUN: remx-opt %s -nn-fold-norms | FileCheck %s

!image = tensor<1x2x3x3xf32>
!weights = tensor<2x2x1x1xf32>

// Each filter is scaled, and the shift becomes the bias.
// CHECK-LABEL: @into_convolution
// CHECK: %[[SHIFT:.*]] = nn.constant "shift"
// CHECK: %[[W:.*]] = nn.compute : tensor<2x2x1x1xf32>
// CHECK:   arith.mulf
// CHECK: %[[Y:.*]] = nn.conv %arg0, %[[W]], %[[SHIFT]]
// CHECK-NEXT: return %[[Y]]
func.func @into_convolution(%x: !image) -> !image {
  %w = nn.constant "w" : !weights
  %scale = nn.constant "scale" : tensor<2xf32>
  %shift = nn.constant "shift" : tensor<2xf32>
  %0 = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (!image, !weights) -> !image
  %1 = nn.scale_shift %0, %scale, %shift axis 1 : !image, tensor<2xf32>
  return %1 : !image
}

// The convolution's own result is wanted too, so its weights must stay as they are.
// CHECK-LABEL: @shared_result
// CHECK: nn.conv %arg0, %arg1 window
// CHECK-NEXT: nn.compute
func.func @shared_result(%x: !image, %w: !weights) -> (!image, !image) {
  %scale = nn.constant "scale" : tensor<2xf32>
  %0 = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (!image, !weights) -> !image
  %1 = nn.scale_shift %0, %scale, %scale axis 1 : !image, tensor<2xf32>
  return %0, %1 : !image, !image
}
