// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

!t = !mx.unknown
// CHECK-LABEL: func @embedding_clamps
func.func @embedding_clamps(%i: tensor<4xf32>, %table: tensor<10x8xf32>) -> !t {
  // CHECK: %[[LAST:.*]] = nn.index(9)
  // CHECK: %[[LOW:.*]] = arith.maxsi
  // CHECK: %[[ROW:.*]] = arith.minsi %[[LOW]], %[[LAST]]
  // CHECK: nn.read %arg1[v0, i1] (%[[ROW]])
  %y = mx.embedding %i, %table rows 10 columns 8 : (tensor<4xf32>, tensor<10x8xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// CHECK-LABEL: func @boolean_mask
func.func @boolean_mask(%x: tensor<8x3xf32>, %m: tensor<8xf32>) -> !t {
  // CHECK: %[[ROWS:.*]]:2 = nn.routine "nonzero"
  // CHECK: nn.measure "kept" = %[[ROWS]]#1
  // CHECK: %[[ROW:.*]] = nn.read %[[ROWS]]#0[i0]
  // CHECK: nn.read %arg0[v0, i1] (%[[ROW]])
  %y = mx.boolean_mask %x, %m axis 0 : (tensor<8x3xf32>, tensor<8xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// A check on data is a guard on an extent that the data decides.
// CHECK-LABEL: func @check
func.func @check(%x: tensor<8xf32>, %count: tensor<1xi64>) -> !t {
  // CHECK: nn.measure "kept"
  // CHECK: nn.require [-kept], "too low"
  // CHECK: return %arg0
  %faults = mx.measure %count : (tensor<1xi64>) -> !t
  %y = mx.check %x, %faults message "too low" : (tensor<8xf32>, !t) -> !t
  return %y : !t
}
