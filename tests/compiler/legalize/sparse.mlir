// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-keep-sparse | FileCheck %s

!t = !mx.unknown
!matrix = tensor<4x1000000xf32>
// The square moves onto the 9 stored values, and nothing reads the matrix any more.
// CHECK-LABEL: func @square_then_product
func.func @square_then_product(%values: tensor<9xf32>, %columns: tensor<9xi64>,
                               %starts: tensor<5xi64>, %w: tensor<1000000x8xf32>) -> !t {
  // CHECK-NOT: mx.csr
  // CHECK: %[[SQUARES:.*]] = mx.unary square %arg0 : (tensor<9xf32>) -> tensor<9xf32>
  // CHECK-NEXT: nn.routine "csr_product_f32"(%[[SQUARES]], %arg1, %arg2, %arg3)
  %x = mx.csr %values, %columns, %starts : (tensor<9xf32>, tensor<9xi64>, tensor<5xi64>) -> !matrix
  %squares = mx.unary square %x : (!matrix) -> !t
  %y = mx.dot %squares, %w : (!t, tensor<1000000x8xf32>) -> !t
  return %y : !t
}

// -----

!t = !mx.unknown
// exp(0) is not 0, so the matrix stays, and will be made dense.
// CHECK-LABEL: func @no_sparse_form
func.func @no_sparse_form(%values: tensor<9xf32>, %columns: tensor<9xi64>,
                          %starts: tensor<5xi64>) -> !t {
  // CHECK: %[[X:.*]] = mx.csr %arg0, %arg1, %arg2
  // CHECK-NEXT: mx.unary exp %[[X]]
  %x = mx.csr %values, %columns, %starts
      : (tensor<9xf32>, tensor<9xi64>, tensor<5xi64>) -> tensor<4x6xf32>
  %y = mx.unary exp %x : (tensor<4x6xf32>) -> !t
  return %y : !t
}
