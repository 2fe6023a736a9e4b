// RUN: remx-opt %s -mx-infer-shapes -mx-legalize | FileCheck %s

// The indices are checked before anything is written. Their two coordinates address 20 rows of 6.
!t = !mx.unknown
// CHECK-LABEL: func @scatter
func.func @scatter(%x: tensor<3x6xf32>, %i: tensor<2x3xi32>) -> !t {
  // CHECK: nn.measure "fault.0"
  // CHECK: nn.require [-"fault.0"], "an index is out of range"
  // CHECK: nn.routine "scatter_on_zeros_f32"{{.*}} items(20) {{.*}} -> tensor<20x6xf32>
  %y = mx.scatter %x, %i shape [4, 5, 6] : (tensor<3x6xf32>, tensor<2x3xi32>) -> !t
  return %y : !t
}
