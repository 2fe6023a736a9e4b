// RUN: remx-opt %s -nn-fold-constants | FileCheck %s

// The table of roots is computed now. The broadcast of it is left to be fused, not stored.
// CHECK:      %[[ROOTS:.*]] = nn.constant "folded" : tensor<4xf32>
// CHECK-NEXT: nn.compute : tensor<1000x4xf32>
// CHECK-NEXT:   nn.read %[[ROOTS]][i1]
// CHECK-NOT:  math.sqrt
func.func @main() -> tensor<1000x4xf32> {
  %0 = nn.compute order [0] : tensor<4xf32> {
    %i = nn.index (i0)
    %a = arith.sitofp %i : i64 to f32
    %b = math.sqrt %a : f32
    nn.yield %b : f32
  }
  %1 = nn.compute : tensor<1000x4xf32> {
    %a = nn.read %0[i1] : tensor<4xf32>
    nn.yield %a : f32
  }
  return %1 : tensor<1000x4xf32>
}
