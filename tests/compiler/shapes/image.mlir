// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

!t = !mx.unknown
!x = tensor<1x3x?x?xf32, #nn.exprs<[1, 3, h, w]>>
// CHECK-LABEL: func @resize
func.func @resize(%x: !x) {
  // CHECK: mx.upsample {{.*}} -> {{.*}}<[1, 3, 2 * h, 2 * w]>
  %a = mx.upsample %x scale 2 : (!x) -> !t
  // CHECK: mx.bilinear_resize {{.*}} -> {{.*}}<[1, 3, floordiv(h, 2), 3 * w]>
  %b = mx.bilinear_resize scale %x with [0.5, 3.0] : (!x) -> !t
  return
}

// -----

// The shorter side becomes 8, and the other 30 * 8 / 20.
!t = !mx.unknown
// CHECK-LABEL: func @preprocessing
func.func @preprocessing(%x: tensor<30x20x3xui8>) {
  // CHECK: mx.image_resize {{.*}} -> tensor<12x8x3xui8>
  %a = mx.image_resize linear %x size [8] : (tensor<30x20x3xui8>) -> !t
  // CHECK: mx.image_to_tensor {{.*}} -> tensor<3x12x8xf32>
  %b = mx.image_to_tensor %a : (!t) -> !t
  return
}

// -----

// Rounding in float32 has no symbolic form.
!t = !mx.unknown
!x = tensor<1x3x?x?xf32, #nn.exprs<[1, 3, h, w]>>
func.func @inexact_scale(%x: !x) {
  // expected-error @below {{a scale of 0.3 needs an input of a fixed size}}
  %y = mx.bilinear_resize scale %x with [0.3, 0.3] : (!x) -> !t
  return
}
