// RUN: remx-opt %s -split-input-file -verify-diagnostics | FileCheck %s

// CHECK: mx.custom "mine"(%arg0) ["gain"] = ["2"]
// CHECK: mx.rnn lstm %arg0, %arg0, %arg0, %arg0 lengths %arg0 hidden 4 layers 1 {projection = 2 : i64}
// CHECK: mx.ctc_loss %arg0, %arg0 blank_last
// CHECK: mx.window_score %arg0, %arg0, %arg0 reach 2 symmetric
!T = !mx.unknown
func.func @main(%x: !T) {
  %0 = mx.custom "mine"(%x) ["gain"] = ["2"] : (!T) -> !T
  %1:3 = mx.rnn lstm %x, %x, %x, %x lengths %x hidden 4 layers 1 {projection = 2}
      : (!T, !T, !T, !T, !T) -> (!T, !T, !T)
  %2 = mx.ctc_loss %x, %x blank_last {operandSegmentSizes = array<i32: 1, 1, 0, 0>} : (!T, !T) -> !T
  %3 = mx.window_score %x, %x, %x reach 2 symmetric : (!T, !T, !T) -> !T
  return
}

// -----

func.func @main(%x: !mx.unknown) {
  // expected-error @+1 {{needs a sequence to go through}}
  mx.foreach() states() : () -> () {
    "mx.yield"() : () -> ()
  }
  return
}

// -----

func.func @main(%x: !mx.unknown) {
  // expected-error @+1 {{needs an output for each state}}
  mx.foreach(%x) states(%x) : (!mx.unknown, !mx.unknown) -> () {
    mx.yield %x : !mx.unknown
  }
  return
}

// -----

func.func @main(%x: !mx.unknown) {
  // expected-error @+1 {{attribute 'max_iterations' must be positive}}
  mx.while() limit 0 : () -> () {
    mx.yield %x : !mx.unknown
  } do {
    mx.yield %x : !mx.unknown
  }
  return
}

// -----

func.func @main(%x: !mx.unknown) {
  // expected-error @+1 {{needs a subgraph with 0 inputs and 1 outputs}}
  %0 = mx.cond %x : (!mx.unknown) -> !mx.unknown {
    mx.yield %x : !mx.unknown
  } else {
    mx.yield %x, %x : !mx.unknown, !mx.unknown
  }
  return
}
