// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// A bound is guarded once, in terms of the input. The second window needs floordiv(h, 2) >= 2.
!t = !mx.unknown
!x = tensor<1x1x?xf32, #nn.exprs<[1, 1, h]>>
// CHECK-LABEL: func @bounds
func.func @bounds(%x: !x) {
  // CHECK: nn.require [h - 1]
  // CHECK: nn.require [h - 2]
  %a = mx.pooling max %x kernel [2] stride [2] pad [0] valid : (!x) -> !t
  // CHECK-NOT: nn.require
  %b = mx.pooling avg %x kernel [2] stride [1] pad [0] valid : (!x) -> !t
  // CHECK: mx.pooling avg
  // CHECK: nn.require [h - 4], "{{.*}}; h must be at least 4"
  %c = mx.pooling max %a kernel [2] stride [2] pad [0] valid : (!t) -> !t
  return
}

// -----

// An equality is two conditions.
!t = !mx.unknown
!a = tensor<?x4xf32, #nn.exprs<[n, 4]>>
!b = tensor<?x4xf32, #nn.exprs<[m, 4]>>
// CHECK-LABEL: func @equality
func.func @equality(%a: !a, %b: !b) {
  // CHECK: nn.require [-m + n, m - n], "needs inputs of one shape, not (n, 4) and (m, 4)"
  %y = mx.binary add %a, %b : (!a, !b) -> !t
  // CHECK-NOT: nn.require
  %z = mx.binary mul %b, %a : (!b, !a) -> !t
  // CHECK: return
  return
}

// -----

// No shape passes both guards, so that is known at compile time.
!t = !mx.unknown
!x = tensor<?xf32, #nn.exprs<[n]>>
func.func @contradiction(%x: !x) {
  %a = mx.reshape %x shape [2, 2] : (!x) -> !t
  // expected-error @below {{positions 0 to 5 are not inside axis 0 of the shape (n)}}
  %b = mx.slice %x axis 0 from 0 to 5 step 1 strict : (!x) -> !t
  return
}

// -----

// Independent failures are all reported, and their consumers are not.
!t = !mx.unknown
func.func @failures(%x: tensor<2x3xf32>) {
  // expected-error @below {{axis 2 is out of range for an input of shape (2, 3)}}
  %a = mx.softmax %x axis 2 : (tensor<2x3xf32>) -> !t
  %b = mx.reshape %a shape [5] : (!t) -> !t
  // expected-error @below {{cannot reshape an input of shape (2, 3) by (5)}}
  %c = mx.reshape %x shape [5] : (tensor<2x3xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @too_large(%x: tensor<2x3xf32>) {
  // expected-error @below {{is too large}}
  %y = mx.tile %x reps [2000000000, 2000000000] : (tensor<2x3xf32>) -> !t
  return
}
