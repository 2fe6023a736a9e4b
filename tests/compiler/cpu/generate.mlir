// RUN: sed s/LEVEL/v4/ %s | remx-opt -exec-to-cpu | FileCheck %s -DLANES=16 -DSTORE=intr.masked.store
// RUN: sed s/LEVEL/v3/ %s | remx-opt -exec-to-cpu | FileCheck %s -DLANES=8 -DSTORE=store
// RUN: sed s/LEVEL/v4/ %s | remx-opt -exec-to-cpu -cpu-to-llvm | FileCheck %s --check-prefix=LLVM

// The two axes are contiguous, so they merge into one loop of 150: whole vectors, then a masked one.
// AVX2 stores only the lanes that count, since its masked stores are slow.
// CHECK-LABEL: llvm.func internal @exp
// CHECK:     scf.for
// CHECK-NOT: scf.for
// CHECK:       math.exp %{{.*}} : vector<[[LANES]]xf32>
// CHECK:     llvm.intr.masked.load
// CHECK:     llvm.[[STORE]]
// CHECK-LABEL: llvm.func @remx_main

// A module imports nothing, so exp becomes a polynomial.
// LLVM-NOT: llvm.intr.exp
// LLVM:     llvm.intr.fmuladd
// LLVM-NOT: llvm.intr.exp
module attributes {remx.target = "x86-64-LEVEL"} {
  exec.kernel @exp strides [#nn.exprs<[50, 1]>, #nn.exprs<[50, 1]>] {
  ^bb0(%x: tensor<3x50xf32>):
    %y = nn.compute : tensor<3x50xf32> {
      %a = nn.read %x[i0, i1] : tensor<3x50xf32>
      %b = math.exp %a : f32
      nn.yield %b : f32
    }
    exec.return %y : tensor<3x50xf32>
  }
  exec.program {
    %x = exec.input "data" : tensor<3x50xf32>
    %arena = exec.arena(0)
    %y = exec.output 0 "out" : tensor<3x50xf32>
    exec.launch @exp(%x, %y)
  }
}
