// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// 16 rows of 3 input and 4 recurrent weights and 2 biases make 144 parameters.
!t = !mx.unknown
!x = tensor<?x?x3xf32, #nn.exprs<[t, n, 3]>>
// CHECK-LABEL: func @rnn
func.func @rnn(%x: !x, %p: tensor<144xf32>) {
  // CHECK: mx.fill {{.*}} -> {{.*}}<[1, n, 4]>
  %s = mx.fill 0.0 shape [1, -1, 4] of f32 : () -> !t
  // CHECK: mx.rnn {{.*}} -> (tensor<{{[^>]*}}<[t, n, 4]>
  %y:3 = mx.rnn lstm %x, %p, %s, %s hidden 4 layers 1
      : (!x, tensor<144xf32>, !t, !t) -> (!t, !t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @wrong_features(%x: tensor<7x1x5xf32>, %p: tensor<144xf32>, %s: tensor<1x1x4xf32>) {
  // expected-error @below {{needs 3 features, but its input has shape (7, 1, 5)}}
  %y:3 = mx.rnn lstm %x, %p, %s, %s hidden 4 layers 1
      : (tensor<7x1x5xf32>, tensor<144xf32>, tensor<1x1x4xf32>, tensor<1x1x4xf32>) -> (!t, !t, !t)
  return
}
