// RUN: remx-opt %s -exec-to-cpu | FileCheck %s

// Without an arena, as for guard pages, a weight is copied to an allocation of its own (the table's
// function at byte 16), and each launch (32) reserves its own scratch memory (8).
// CHECK-LABEL: llvm.func @remx_main
// CHECK: llvm.getelementptr %arg0[16]
// CHECK: scf.for
// CHECK:   llvm.load {{.*}} -> i32
// CHECK:   llvm.store
// CHECK: llvm.getelementptr %arg0[8]
// CHECK: llvm.getelementptr %arg0[32]
exec.kernel @copy strides [#nn.exprs<[1]>, #nn.exprs<[1]>] {
^bb0(%x: tensor<5xf32>):
  %y = nn.compute : tensor<5xf32> {
    %a = nn.read %x[i0] : tensor<5xf32>
    nn.yield %a : f32
  }
  exec.return %y : tensor<5xf32>
}
exec.program {
  %w = exec.weight "w" (20)
  %y = exec.output 0 "out" : tensor<5xf32>
  exec.launch @copy(%w, %y)
}
