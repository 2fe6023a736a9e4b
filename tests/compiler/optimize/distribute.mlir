// RUN: remx-opt %s -nn-distribute | FileCheck %s

// The second part's scales start after the first part's 8 columns.
// CHECK-LABEL: @scaled
// CHECK: %[[A:.*]] = nn.compute : tensor<4x8xf32>
// CHECK:   nn.read %arg2[i1]
// CHECK: %[[B:.*]] = nn.compute : tensor<4x8xf32>
// CHECK:   nn.read %arg2[i1 + 8]
// CHECK: %[[ALL:.*]] = nn.concat %[[A]], %[[B]] axis 1
// CHECK: return %[[ALL]]
func.func @scaled(%x: tensor<4x4xf32>, %w: tensor<4x8xf32>, %s: tensor<16xf32>) -> tensor<4x16xf32> {
  %a = nn.matmul %x, %w : (tensor<4x4xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  %b = nn.matmul %x, %w : (tensor<4x4xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  %all = nn.concat %a, %b axis 1 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x16xf32>
  %y = nn.compute : tensor<4x16xf32> {
    %0 = nn.read %all[i0, i1] : tensor<4x16xf32>
    %1 = nn.read %s[i1] : tensor<16xf32>
    %2 = arith.mulf %0, %1 : f32
    nn.yield %2 : f32
  }
  return %y : tensor<4x16xf32>
}

// Inputs have no producer to fuse with.
// CHECK-LABEL: @inputs
// CHECK-NEXT: nn.concat
func.func @inputs(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<16xf32> {
  %all = nn.concat %a, %b axis 0 : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
  %y = nn.compute : tensor<16xf32> {
    %0 = nn.read %all[i0] : tensor<16xf32>
    %1 = math.exp %0 : f32
    nn.yield %1 : f32
  }
  return %y : tensor<16xf32>
}
