// RUN: remx-opt %s -nn-select-algorithms | FileCheck %s
// RUN: remx-opt %s -nn-select-algorithms=strict | FileCheck %s --check-prefix=STRICT
// RUN: remx-opt %s -nn-select-algorithms=libraries=onednn | FileCheck %s --check-prefix=LIBRARY

// STRICT-NOT: winograd
// LIBRARY-COUNT-3: using library

!image = tensor<1x64x28x28xf32>

module attributes {remx.target = "x86-64-v4"} {
  // CHECK: nn.conv {{.*}} using winograd
  func.func @dense(%x: !image) -> !image {
    %w = nn.constant "w" : tensor<64x64x3x3xf32>
    %0 = nn.conv %x, %w window [3, 3] strides [1, 1] dilations [1, 1] pads [1, 1] groups 1
        : (!image, tensor<64x64x3x3xf32>) -> !image
    return %0 : !image
  }

  // CHECK: nn.conv {{.*}} using depthwise {{.*}} tensor<3x3x64xf32>
  func.func @one_channel_a_group(%x: !image) -> !image {
    %w = nn.constant "w" : tensor<64x1x3x3xf32>
    %0 = nn.conv %x, %w window [3, 3] strides [1, 1] dilations [1, 1] pads [1, 1] groups 64
        : (!image, tensor<64x1x3x3xf32>) -> !image
    return %0 : !image
  }

  // Three channels get their padding as real zeros.
  // CHECK: nn.conv {{.*}} pads [0, 0] groups 1 using direct {{.*}} (tensor<1x3x30x30xf32>,
  func.func @few_channels(%x: tensor<1x3x28x28xf32>) -> !image {
    %w = nn.constant "w" : tensor<64x3x3x3xf32>
    %0 = nn.conv %x, %w window [3, 3] strides [1, 1] dilations [1, 1] pads [1, 1] groups 1
        : (tensor<1x3x28x28xf32>, tensor<64x3x3x3xf32>) -> !image
    return %0 : !image
  }
}
