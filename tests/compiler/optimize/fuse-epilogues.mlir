// RUN: sed s/ALGORITHM/direct/ %s | remx-opt -nn-fuse-epilogues | FileCheck %s --check-prefixes=CHECK,DIRECT
// RUN: sed s/ALGORITHM/library/ %s | remx-opt -nn-fuse-epilogues | FileCheck %s --check-prefixes=CHECK,LIBRARY

!m = tensor<4x4xf32>

// CHECK-LABEL: @relu
// CHECK-NEXT: nn.matmul {{.*}} fused
func.func @relu(%x: !m) -> !m {
  %0 = nn.matmul %x, %x using ALGORITHM : (!m, !m) -> !m
  %1 = nn.compute : !m {
    %zero = arith.constant 0.0 : f32
    %a = nn.read %0[i0, i1] : !m
    %b = arith.maximumf %a, %zero : f32
    nn.yield %b : f32
  }
  return %1 : !m
}

// Generated code takes any epilogue, and the library only its own post-ops.
// CHECK-LABEL: @square_root
// DIRECT: fused
// LIBRARY-NOT: fused
func.func @square_root(%x: !m) -> !m {
  %0 = nn.matmul %x, %x using ALGORITHM : (!m, !m) -> !m
  %1 = nn.compute : !m {
    %a = nn.read %0[i0, i1] : !m
    %b = math.sqrt %a : f32
    nn.yield %b : f32
  }
  return %1 : !m
}

// The element that it needs is in another tile.
// CHECK-LABEL: @transposed
// CHECK-NOT: fused
func.func @transposed(%x: !m) -> !m {
  %0 = nn.matmul %x, %x using ALGORITHM : (!m, !m) -> !m
  %1 = nn.compute : !m {
    %a = nn.read %0[i1, i0] : !m
    nn.yield %a : f32
  }
  return %1 : !m
}
