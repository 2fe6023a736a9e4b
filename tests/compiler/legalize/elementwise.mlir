// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

// The optimiser matches these forms for a library's post-ops.
!t = !mx.unknown
// CHECK-LABEL: func @activations
func.func @activations(%x: tensor<4xf32>) -> !t {
  // CHECK: %[[ZERO:.*]] = arith.constant 0.0
  // CHECK: arith.maximumf %{{.*}}, %[[ZERO]]
  %a = mx.unary relu %x : (tensor<4xf32>) -> !t
  // CHECK: %[[LOW:.*]] = arith.maximumf
  // CHECK: arith.minimumf %[[LOW]]
  %b = mx.unary clip %a with [0.0, 6.0] : (!t) -> !t
  // CHECK: arith.negf
  // CHECK: math.exp
  // CHECK: arith.addf
  // CHECK: arith.divf
  %c = mx.unary sigmoid %b : (!t) -> !t
  return %c : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @broadcast
func.func @broadcast(%a: tensor<2x1x4xf32>, %b: tensor<3x1xf32>) -> !t {
  // CHECK: nn.read %arg0[i0, 0, i2]
  // CHECK: nn.read %arg1[i1, 0]
  %y = mx.binary sub %a, %b broadcast : (tensor<2x1x4xf32>, tensor<3x1xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @prelu_runs_along_axis_one
func.func @prelu_runs_along_axis_one(%x: tensor<1x8x8x8xf32>, %s: tensor<8xf32>) -> !t {
  // CHECK: nn.read %arg1[i1]
  %y = mx.prelu %x, %s : (tensor<1x8x8x8xf32>, tensor<8xf32>) -> !t
  return %y : !t
}

// -----

// The clamps keep the conversion defined. A byte then wraps, as in C.
!t = !mx.unknown
// CHECK-LABEL: func @cast
func.func @cast(%x: tensor<4xf32>) -> !t {
  // CHECK: arith.maxnumf
  // CHECK: arith.minnumf
  // CHECK: arith.fptosi %{{.*}} : f32 to i32
  // CHECK: arith.trunci %{{.*}} : i32 to i8
  %y = mx.cast %x to ui8 : (tensor<4xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @division_cannot_trap
func.func @division_cannot_trap(%x: tensor<4xi32>) -> !t {
  // CHECK: %[[SAFE:.*]] = arith.select
  // CHECK: arith.divsi %{{.*}}, %[[SAFE]]
  %y = mx.binary div %x, %x : (tensor<4xi32>, tensor<4xi32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @half_precision
func.func @half_precision(%x: tensor<4xf16>) -> !t {
  // CHECK: arith.extf
  // CHECK: math.tanh %{{.*}} : f32
  // CHECK: arith.truncf
  %y = mx.unary tanh %x : (tensor<4xf16>) -> !t
  return %y : !t
}
