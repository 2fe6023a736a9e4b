// RUN: sed s/COMBINER/add/ %s | remx-opt -nn-commute-pooling | FileCheck %s
// RUN: sed s/COMBINER/max/ %s | remx-opt -nn-commute-pooling | FileCheck %s --check-prefix=MAX

// Pooling first halves the pixels to convolve. A maximum is not linear, and stays where it is.
// CHECK: %[[POOLED:.*]] = nn.compute : tensor<1x8x4x2xf32>
// CHECK: nn.conv %[[POOLED]], {{.*}} -> tensor<1x2x4x2xf32>
// MAX: nn.conv %arg0
func.func @shrinking_pool(%x: tensor<1x8x4x4xf32>, %w: tensor<2x8x1x1xf32>) -> tensor<1x2x4x2xf32> {
  %0 = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (tensor<1x8x4x4xf32>, tensor<2x8x1x1xf32>) -> tensor<1x2x4x4xf32>
  %1 = nn.compute : tensor<1x2x4x2xf32> {
    %total = nn.reduce COMBINER i4 = 0 to 2 : f32 {
      %a = nn.read %0[i0, i1, i2, 2 * i3 + i4] : tensor<1x2x4x4xf32>
      nn.yield %a : f32
    }
    nn.yield %total : f32
  }
  return %1 : tensor<1x2x4x2xf32>
}

// Convolving first leaves 2 channels to pool instead of 8. The bias stays last.
// CHECK-LABEL: @narrowing_convolution
// CHECK: %[[MIXED:.*]] = nn.conv %arg0, %arg1 window
// CHECK: nn.compute : tensor<1x2x4x4xf32>
// CHECK:   nn.read %[[MIXED]]
// CHECK:   nn.read %arg2[i1]
func.func @narrowing_convolution(%x: tensor<1x8x4x4xf32>, %w: tensor<2x8x1x1xf32>, %b: tensor<2xf32>) -> tensor<1x2x4x4xf32> {
  %0 = nn.compute : tensor<1x8x4x4xf32> {
    %total = nn.reduce COMBINER i4 = max(i3 - 1, 0) to min(i3 + 2, 4) : f32 {
      %a = nn.read %x[i0, i1, i2, i4] : tensor<1x8x4x4xf32>
      nn.yield %a : f32
    }
    nn.yield %total : f32
  }
  %1 = nn.conv %0, %w, %b window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (tensor<1x8x4x4xf32>, tensor<2x8x1x1xf32>, tensor<2xf32>) -> tensor<1x2x4x4xf32>
  return %1 : tensor<1x2x4x4xf32>
}
