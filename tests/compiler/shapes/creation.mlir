// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// The state's batch is found two consumers on, and the weight's shape from its own.
!t = !mx.unknown
!x = tensor<?x8xf32, #nn.exprs<[n, 8]>>
// CHECK-LABEL: func @backwards
func.func @backwards(%x: !x) {
  // CHECK: mx.fill {{.*}} -> {{.*}}<[n, 40]>
  %h = mx.fill 0.0 shape [-1, 40] of f32 : () -> !t
  // CHECK: mx.weight {{.*}} -> tensor<8x40xf32>
  %w = mx.weight "w" of f32 : () -> !t
  %a = mx.fully_connected %h, %w units 8 flatten : (!t, !t) -> !t
  %y = mx.binary add %x, %a : (!x, !t) -> !t
  return
}

// -----

// Two directions share what the known parts leave of an RNN's vector: (64 - 48) / 2 / 4 is
// 2 columns of input weights for each.
!t = !mx.unknown
// CHECK-LABEL: func @shared_evenly
func.func @shared_evenly(%x: tensor<5x1x2xf32>, %known: tensor<48xf32>, %s: tensor<2x1x4xf32>) {
  // CHECK: mx.weight {{.*}} -> tensor<4x2xf32>
  %f = mx.weight "f" shape [4, -1] of f32 : () -> !t
  // CHECK: mx.weight {{.*}} -> tensor<4x2xf32>
  %b = mx.weight "b" shape [4, -1] of f32 : () -> !t
  %ff = mx.reshape %f shape [-1] : (!t) -> !t
  %bb = mx.reshape %b shape [-1] : (!t) -> !t
  %p = mx.concat %ff, %bb, %known axis 0 : (!t, !t, tensor<48xf32>) -> !t
  %y:2 = mx.rnn tanh %x, %p, %s hidden 4 layers 1 bidirectional
      : (tensor<5x1x2xf32>, !t, tensor<2x1x4xf32>) -> (!t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @undecided() {
  // expected-error @below {{its shape is left open, and no consumer decides it}}
  %y = mx.fill 0.0 shape [-1, 40] of f32 : () -> !t
  return
}
