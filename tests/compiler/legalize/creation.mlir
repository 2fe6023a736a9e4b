// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @arange
func.func @arange() -> !t {
  // CHECK: nn.index(floordiv(i0, 2))
  // CHECK: arith.sitofp
  // CHECK: arith.mulf
  // CHECK: arith.addf
  %y = mx.arange from 1.0 step 0.5 repeat 2 length 8 of f32 : () -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @weight
func.func @weight() -> !t {
  // CHECK: nn.constant "w" : tensor<2x3xf32>
  %y = mx.weight "w" shape [2, 3] of f32 : () -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
!x = tensor<?x?xf32, #nn.exprs<[n, k]>>
func.func @symbolic_weight(%x: !x) -> !t {
  // expected-error @below {{a weight needs a fixed shape, not (4, k)}}
  %w = mx.weight "w" of f32 : () -> !t
  %y = mx.fully_connected %x, %w units 4 : (!x, !t) -> !t
  return %y : !t
}
