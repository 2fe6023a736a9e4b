// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -verify-diagnostics \
// RUN:   | FileCheck %s

// Layer 0 has 4 * (3 + 4) weights and layer 1 has 4 * (4 + 4), so the biases start at 60.
!t = !mx.unknown
// CHECK-LABEL: func @two_layers
func.func @two_layers(%x: tensor<5x1x3xf32>, %p: tensor<76xf32>, %s: tensor<2x1x4xf32>) -> !t {
  // CHECK: nn.read %arg1[28 * i0 + 3 * i1 + i2]
  // CHECK: nn.read %arg1[28 * i0 + 4 * i1 + i2 + 12]
  // CHECK: nn.read %arg1[8 * i0 + i1 + 60]
  // CHECK: %[[FIRST:[a-z_0-9]*]], {{.*}} = nn.rnn tanh %arg0
  // CHECK: nn.read %arg1[32 * i0 + 4 * i1 + i2 + 28]
  // CHECK: nn.rnn tanh %[[FIRST]]
  %y:2 = mx.rnn tanh %x, %p, %s hidden 4 layers 2
      : (tensor<5x1x3xf32>, tensor<76xf32>, tensor<2x1x4xf32>) -> (!t, !t)
  return %y#0 : !t
}
