// RUN: remx-opt %s -nn-simplify | FileCheck %s

// With i1 below 4, the division and remainder of a reshape are just the two indices. The compute is
// then a plain copy, and goes away.
// CHECK-LABEL: @reshape_and_back
// CHECK-NEXT: return %arg0
func.func @reshape_and_back(%x: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %y = nn.compute : tensor<3x4xf32> {
    %0 = nn.read %x[floordiv(4 * i0 + i1, 4), i1 - 4 * floordiv(i1, 4)] : tensor<3x4xf32>
    nn.yield %0 : f32
  }
  return %y : tensor<3x4xf32>
}

// i0 runs to 4: it can fall off the start of the source, but never off its end.
// CHECK-LABEL: @decided_condition
// CHECK: nn.when [i0 - 1] else
func.func @decided_condition(%x: tensor<4xf32>) -> tensor<5xf32> {
  %y = nn.compute : tensor<5xf32> {
    %zero = arith.constant 0.0 : f32
    %0 = nn.when [i0 - 1, 4 - i0] else %zero : f32 {
      %1 = nn.read %x[i0 - 1] : tensor<4xf32>
      nn.yield %1 : f32
    }
    nn.yield %0 : f32
  }
  return %y : tensor<5xf32>
}

// The two sums differ only in the name of their index.
// CHECK-LABEL: @repeated_work
// CHECK: %[[SUM:.*]] = nn.compute
// CHECK-NOT: nn.compute
// CHECK: return %[[SUM]], %[[SUM]]
func.func @repeated_work(%x: tensor<4xf32>) -> (tensor<f32>, tensor<f32>) {
  %a = nn.compute : tensor<f32> {
    %0 = nn.reduce add i3 = 0 to 4 : f32 {
      %1 = nn.read %x[i3] : tensor<4xf32>
      nn.yield %1 : f32
    }
    nn.yield %0 : f32
  }
  %b = nn.compute : tensor<f32> {
    %0 = nn.reduce add i1 = 0 to 4 : f32 {
      %1 = nn.read %x[i1] : tensor<4xf32>
      nn.yield %1 : f32
    }
    nn.yield %0 : f32
  }
  return %a, %b : tensor<f32>, tensor<f32>
}
