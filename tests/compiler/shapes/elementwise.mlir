// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// The hints say that m is the side that stretches.
!t = !mx.unknown
!a = tensor<?x4xf32, #nn.exprs<[n, 4]>>
!b = tensor<?x1xf32, #nn.exprs<[m, 1]>>
// CHECK-LABEL: func @broadcast
func.func @broadcast(%a: !a, %b: !b) attributes {nn.hints = {n = 8, m = 1}} {
  // CHECK: nn.require [-m + 1], "cannot broadcast the shapes (n, 4) and (m, 1) together
  // CHECK: mx.refine {{.*}} -> tensor<1x1xf32>
  // CHECK: mx.binary {{.*}} -> {{.*}}<[n, 4]>
  %y = mx.binary add %a, %b broadcast : (!a, !b) -> !t
  return
}

// -----

// Here neither does.
!t = !mx.unknown
!a = tensor<?x4xf32, #nn.exprs<[n, 4]>>
!b = tensor<?x1xf32, #nn.exprs<[m, 1]>>
// CHECK-LABEL: func @no_broadcast
func.func @no_broadcast(%a: !a, %b: !b) attributes {nn.hints = {n = 8, m = 8}} {
  // CHECK: nn.require [m - n, -m + n]
  // CHECK-NOT: mx.refine
  // CHECK: mx.binary {{.*}} -> {{.*}}<[n, 4]>
  %y = mx.binary add %a, %b broadcast : (!a, !b) -> !t
  return
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @types
func.func @types(%i: tensor<4xi32>, %f: tensor<4xf16>) {
  // CHECK: mx.scalar {{.*}} -> tensor<4xi32>
  %a = mx.scalar mul %i, 0.5 : (tensor<4xi32>) -> !t
  // CHECK: mx.scalar {{.*}} -> tensor<4xf64>
  %b = mx.scalar mul %i, 0.5 fractional : (tensor<4xi32>) -> !t
  // CHECK: mx.binary {{.*}} -> tensor<4xf16>
  %c = mx.binary add %i, %f numpy : (tensor<4xi32>, tensor<4xf16>) -> !t
  // CHECK: mx.binary {{.*}} -> tensor<4xi1>
  %d = mx.binary lesser %i, %i numpy : (tensor<4xi32>, tensor<4xi32>) -> !t
  // CHECK: mx.cast {{.*}} -> tensor<4xi32>
  %e = mx.cast %i to f16 amp : (tensor<4xi32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @mismatches(%i: tensor<4xi32>, %f: tensor<4xf32>, %g: tensor<3xf32>) {
  // expected-error @below {{needs inputs of one type, not int32 and float32}}
  %a = mx.binary add %i, %f : (tensor<4xi32>, tensor<4xf32>) -> !t
  // expected-error @below {{cannot broadcast the shapes (4) and (3) together}}
  %b = mx.binary add %f, %g broadcast : (tensor<4xf32>, tensor<3xf32>) -> !t
  // expected-error @below {{needs an input of an integer type}}
  %c = mx.binary gcd %f, %f : (tensor<4xf32>, tensor<4xf32>) -> !t
  return
}
