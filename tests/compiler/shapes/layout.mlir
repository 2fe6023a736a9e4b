// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

!t = !mx.unknown
!x = tensor<?x6x?x?xf32, #nn.exprs<[n, 6, h, w]>>
// CHECK-LABEL: func @reshape_codes
func.func @reshape_codes(%x: !x) {
  // CHECK: mx.reshape {{.*}} -> {{.*}}<[n, 2, 3, h * w]>
  %a = mx.reshape %x shape [0, -4, 2, -1, -3] : (!x) -> !t
  // CHECK: mx.reshape {{.*}} -> {{.*}}<[6 * n, h, w]>
  %b = mx.reshape %x shape [-1, 0, 0] reverse : (!x) -> !t
  return
}

// -----

// The batch cancels, and 4 must divide what is left.
!t = !mx.unknown
!x = tensor<?x?xf32, #nn.exprs<[n, w]>>
// CHECK-LABEL: func @inferred_extent
func.func @inferred_extent(%x: !x) {
  // CHECK: nn.require [-w + 4 * floordiv(w, 4)], "cannot reshape an input of shape (n, w) by (0, -1, 4)"
  // CHECK: mx.reshape {{.*}} -> {{.*}}<[n, floordiv(w, 4), 4]>
  %y = mx.reshape %x shape [0, -1, 4] : (!x) -> !t
  return
}

// -----

// The rank follows the hints, so both choices are guarded.
!t = !mx.unknown
!x = tensor<?x?xf32, #nn.exprs<[n, w]>>
// CHECK-LABEL: func @squeeze
func.func @squeeze(%x: !x) attributes {nn.hints = {n = 1, w = 9}} {
  // CHECK: nn.require [-n + 1]
  // CHECK: nn.require [w - 2]
  // CHECK: mx.squeeze {{.*}} -> {{.*}}<[w]>
  %y = mx.squeeze %x : (!x) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @bad_axes(%x: tensor<2x3xf32>) {
  // expected-error @below {{the axes (0, -2) name an axis twice}}
  %a = mx.transpose %x axes [0, -2] : (tensor<2x3xf32>) -> !t
  // expected-error @below {{needs an input of rank 3, not one of shape (2, 3)}}
  %b = mx.transpose %x axes [0, 1, 2] : (tensor<2x3xf32>) -> !t
  // expected-error @below {{cannot broadcast the shape (2, 3) to (2, 6)}}
  %c = mx.broadcast %x size [0, 6] : (tensor<2x3xf32>) -> !t
  return
}
