// RUN: remx-opt %s -nn-split-depth | FileCheck %s

!weights = tensor<3072x768xf32>

module attributes {remx.target = "x86-64-v4"} {
  // A hundred rows of 1024 fill two fifths of this target's cache.
  // CHECK-LABEL: @many_rows
  // CHECK-COUNT-3: nn.matmul {{.*}} (tensor<384x1024xf32>, tensor<1024x768xf32>)
  // CHECK-COUNT-2: arith.addf
  func.func @many_rows(%x: tensor<384x3072xf32>) -> tensor<384x768xf32> {
    %w = nn.constant "w" : !weights
    %0 = nn.matmul %x, %w : (tensor<384x3072xf32>, !weights) -> tensor<384x768xf32>
    return %0 : tensor<384x768xf32>
  }

  // These are one block anyway.
  // CHECK-LABEL: @few_rows
  // CHECK: nn.matmul {{.*}} (tensor<8x3072xf32>,
  func.func @few_rows(%x: tensor<8x3072xf32>) -> tensor<8x768xf32> {
    %w = nn.constant "w" : !weights
    %0 = nn.matmul %x, %w : (tensor<8x3072xf32>, !weights) -> tensor<8x768xf32>
    return %0 : tensor<8x768xf32>
  }
}
