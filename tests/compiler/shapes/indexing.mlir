// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

!t = !mx.unknown
!i = tensor<?x7xf32, #nn.exprs<[n, 7]>>
// CHECK-LABEL: func @take
func.func @take(%x: tensor<2x5x3xf32>, %i: !i) {
  // CHECK: mx.take {{.*}} -> {{.*}}<[2, n, 7, 3]>
  %y = mx.take %x, %i axis 1 : (tensor<2x5x3xf32>, !i) -> !t
  return
}

// -----

// The count may be zero, which only a consumer that reads by index rules out.
!t = !mx.unknown
// CHECK-LABEL: func @boolean_mask
func.func @boolean_mask(%x: tensor<8x3xf32>, %m: tensor<8xf32>) {
  // CHECK-SAME: nn.hints = {kept = 8
  // CHECK-NOT: nn.require
  // CHECK: mx.boolean_mask {{.*}} -> {{.*}}<[kept, 3]>
  %y = mx.boolean_mask %x, %m axis 0 : (tensor<8x3xf32>, tensor<8xf32>) -> !t
  // CHECK: nn.require [kept - 1], "cannot read from an empty axis"
  %z = mx.take %y, %m axis 0 : (!t, tensor<8xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @too_many_coordinates(%x: tensor<4x4xf32>, %i: tensor<3x2xf32>) {
  // expected-error @below {{indices of shape (3, 2) do not hold coordinates for an input of shape (4, 4)}}
  %y = mx.gather_nd %x, %i : (tensor<4x4xf32>, tensor<3x2xf32>) -> !t
  return
}
