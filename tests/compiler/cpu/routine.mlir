// RUN: remx-opt %s -split-input-file -exec-to-cpu -verify-diagnostics | FileCheck %s

// The words are each tensor's address and extent.
// CHECK-LABEL: llvm.func internal @find
// CHECK:         %[[WORDS:.*]] = llvm.alloca
// CHECK-COUNT-6: llvm.store
// CHECK:         llvm.call @remx_routine_nonzero(%[[WORDS]],
exec.kernel @find strides [#nn.exprs<[1]>, #nn.exprs<[1]>, #nn.exprs<[1]>] {
^bb0(%mask: tensor<8xi1>):
  %positions, %count = nn.routine "nonzero"(%mask) [] items(1) cycles(8)
      : (tensor<8xi1>) -> (tensor<8xi64>, tensor<1xi64>)
  exec.return %positions, %count : tensor<8xi64>, tensor<1xi64>
}

// -----

exec.kernel @mistyped strides [#nn.exprs<[1]>, #nn.exprs<[1]>] {
^bb0(%x: tensor<8xf32>):
  // expected-error @below {{takes (in i1[1], out i64[1], out i64[1]), not (in f32[1], out i64[1], real)}}
  %y = nn.routine "nonzero"(%x) [0.5] items(1) cycles(8) : (tensor<8xf32>) -> tensor<8xi64>
  exec.return %y : tensor<8xi64>
}

// -----

exec.kernel @unknown strides [#nn.exprs<[1]>] {
  // expected-error @below {{there is no routine 'divine'}}
  %y = nn.routine "divine"() [] items(1) cycles(8) : () -> tensor<8xi64>
  exec.return %y : tensor<8xi64>
}
