// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// The first slice's guard resolves the clamp in the second.
!t = !mx.unknown
!x = tensor<?xf32, #nn.exprs<[w]>>
// CHECK-LABEL: func @slice
func.func @slice(%x: !x) {
  // CHECK: nn.require [w - 4]
  // CHECK: mx.slice {{.*}} -> {{.*}}<[w - 3]>
  %a = mx.slice %x axis 0 from 1 to -2 step 1 : (!x) -> !t
  // CHECK: mx.slice {{.*}} -> tensor<4xf32>
  %b = mx.slice %x axis 0 to 4 step 1 : (!x) -> !t
  // CHECK: mx.slice {{.*}} -> {{.*}}<[min(w, 9)]>
  %c = mx.slice %x axis 0 to 9 step 1 : (!x) -> !t
  return
}

// -----

!t = !mx.unknown
!x = tensor<1x3x?x?xf32, #nn.exprs<[1, 3, h, w]>>
// CHECK-LABEL: func @crop
func.func @crop(%x: !x, %like: tensor<1x1x25x25xf32>) {
  // CHECK: nn.require [h - 26]
  // CHECK: nn.require [w - 25]
  // CHECK: mx.crop {{.*}} -> tensor<1x3x25x25xf32>
  %y = mx.crop %x, %like size [0, 0] offset [1, 0] : (!x, tensor<1x1x25x25xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @split
func.func @split(%x: tensor<7xf32>) {
  // CHECK: -> (tensor<3xf32>, tensor<2xf32>, tensor<2xf32>)
  %y:3 = mx.split %x axis 0 uneven : (tensor<7xf32>) -> (!t, !t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @mismatches(%a: tensor<2x3xf32>, %b: tensor<3x3xf32>) {
  // expected-error @below {{cannot join the shapes (2, 3) and (3, 3) along axis 1}}
  %c = mx.concat %a, %b axis 1 : (tensor<2x3xf32>, tensor<3x3xf32>) -> !t
  // expected-error @below {{cannot split axis 1 of the shape (2, 3) into 2 pieces}}
  %d:2 = mx.split %a axis 1 : (tensor<2x3xf32>) -> (!t, !t)
  // expected-error @below {{an input of shape (2, 3) is too small for a border of (2, 0, 0, 0)}}
  %e = mx.pad reflect %a width [2, 0, 0, 0] value 0.0 : (tensor<2x3xf32>) -> !t
  return
}
