// RUN: remx-opt --split-input-file --nn-quantize --nn-simplify %s | FileCheck %s

// The ReLU's result is rounded to unsigned bytes, and the weights to signed ones. The residual sum
// reads those bytes too, so nothing else needs the floats.
// CHECK-LABEL: func @residual
// CHECK: %[[BYTES:.*]] = nn.compute : tensor<1x8x4x4xui8>
// CHECK: %[[WEIGHTS:.*]] = nn.compute : tensor<8x8x1x1xi8>
// CHECK: %[[SUMS:.*]] = nn.conv %[[BYTES]], %[[WEIGHTS]] {{.*}} -> tensor<1x8x4x4xi32>
// CHECK: nn.read %[[SUMS]]
// CHECK: nn.read %[[BYTES]]
// CHECK-NOT: nn.conv
module attributes {remx.limits = [["conv", false, array<f32: 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0>]]} {
  func.func @residual(%x: tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32> {
    %relu = nn.compute : tensor<1x8x4x4xf32> {
      %0 = nn.read %x[i0, i1, i2, i3] : tensor<1x8x4x4xf32>
      %zero = arith.constant 0.0 : f32
      %1 = arith.maximumf %0, %zero : f32
      nn.yield %1 : f32
    }
    %w = nn.constant "w" : tensor<8x8x1x1xf32>
    %y = nn.conv %relu, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
        : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32> loc("conv")
    %sum = nn.compute : tensor<1x8x4x4xf32> {
      %0 = nn.read %y[i0, i1, i2, i3] : tensor<1x8x4x4xf32>
      %1 = nn.read %relu[i0, i1, i2, i3] : tensor<1x8x4x4xf32>
      %2 = arith.addf %0, %1 : f32
      nn.yield %2 : f32
    }
    return %sum : tensor<1x8x4x4xf32>
  }
}

// -----

// A layer without limits stays in floats.
// CHECK-LABEL: func @chosen
// CHECK: nn.matmul {{.*}} -> tensor<2x8xf32>
// CHECK: nn.matmul {{.*}} : (tensor<2x8xi8>, tensor<8x8xi8>) -> tensor<2x8xi32>
module attributes {remx.limits = [["second", true, array<f32: 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0>]]} {
  func.func @chosen(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
    %w = nn.constant "w" : tensor<8x8xf32>
    %y = nn.matmul %x, %w : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32> loc("first")
    %z = nn.matmul %y, %w : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32> loc("second")
    return %z : tensor<2x8xf32>
  }
}
