// RUN: remx-opt %s -nn-fuse | FileCheck %s

// exp, a transpose and a sum over rows become one compute, which evaluates each exp once.
// CHECK-LABEL: @chain
// CHECK-NEXT: nn.compute : tensor<4xf32>
// CHECK-NEXT:   nn.reduce add i1 = 0 to 8
// CHECK-NEXT:     nn.read %arg0[i1, i0]
// CHECK-NEXT:     math.exp
// CHECK-NOT:  nn.compute
func.func @chain(%x: tensor<8x4xf32>) -> tensor<4xf32> {
  %0 = nn.compute : tensor<8x4xf32> {
    %a = nn.read %x[i0, i1] : tensor<8x4xf32>
    %b = math.exp %a : f32
    nn.yield %b : f32
  }
  %1 = nn.compute : tensor<4x8xf32> {
    %a = nn.read %0[i1, i0] : tensor<8x4xf32>
    nn.yield %a : f32
  }
  %2 = nn.compute : tensor<4xf32> {
    %sum = nn.reduce add i1 = 0 to 8 : f32 {
      %a = nn.read %1[i0, i1] : tensor<4x8xf32>
      nn.yield %a : f32
    }
    nn.yield %sum : f32
  }
  return %2 : tensor<4xf32>
}

// Inlined, the 4 exps would be evaluated 32 times.
// CHECK-LABEL: @broadcast
// CHECK-COUNT-2: nn.compute
func.func @broadcast(%x: tensor<4xf32>) -> tensor<8x4xf32> {
  %0 = nn.compute : tensor<4xf32> {
    %a = nn.read %x[i0] : tensor<4xf32>
    %b = math.exp %a : f32
    nn.yield %b : f32
  }
  %1 = nn.compute : tensor<8x4xf32> {
    %a = nn.read %0[i1] : tensor<4xf32>
    nn.yield %a : f32
  }
  return %1 : tensor<8x4xf32>
}

// A reduction is inlined even under a broadcast, as it will be hoisted out of the loop over i1.
// CHECK-LABEL: @normalise
// CHECK-NEXT: nn.compute : tensor<8x4xf32>
// CHECK:        nn.reduce add i2 = 0 to 4
// CHECK-NOT:  nn.compute
func.func @normalise(%x: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %0 = nn.compute : tensor<8xf32> {
    %sum = nn.reduce add i1 = 0 to 4 : f32 {
      %a = nn.read %x[i0, i1] : tensor<8x4xf32>
      nn.yield %a : f32
    }
    nn.yield %sum : f32
  }
  %1 = nn.compute : tensor<8x4xf32> {
    %a = nn.read %x[i0, i1] : tensor<8x4xf32>
    %b = nn.read %0[i0] : tensor<8xf32>
    %c = arith.divf %a, %b : f32
    nn.yield %c : f32
  }
  return %1 : tensor<8x4xf32>
}
