// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

!t = !mx.unknown
!x = tensor<?x?xf32, #nn.exprs<[n, c]>>
// CHECK-LABEL: func @batch_norm
func.func @batch_norm(%x: !x, %s: tensor<8xf32>) {
  // CHECK: nn.require [c - 8, -c + 8], "needs an extent of 8 on axis 1
  // CHECK: mx.batch_norm {{.*}} -> {{.*}}<[n, 8]>
  %y = mx.batch_norm %x, %s, %s, %s, %s axis 1 eps 0.001
      : (!x, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> !t
  return
}

// -----

// MXNet 1.x stores an entry for each group, and 2.0 one for each channel.
!t = !mx.unknown
// CHECK-LABEL: func @group_norm
func.func @group_norm(%x: tensor<1x6x5xf32>, %groups: tensor<2xf32>, %channels: tensor<6xf32>) {
  // CHECK: mx.group_norm {{.*}} -> tensor<1x6x5xf32>
  %a = mx.group_norm %x, %groups, %groups groups 2 eps 0.001
      : (tensor<1x6x5xf32>, tensor<2xf32>, tensor<2xf32>) -> !t
  // CHECK: mx.group_norm {{.*}} -> tensor<1x6x5xf32>
  %b = mx.group_norm %x, %channels, %channels groups 2 eps 0.001
      : (tensor<1x6x5xf32>, tensor<6xf32>, tensor<6xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @integers(%x: tensor<2x3xui8>) {
  // expected-error @below {{needs an input of a floating-point type, not uint8}}
  %y = mx.softmax %x axis 1 : (tensor<2x3xui8>) -> !t
  return
}
