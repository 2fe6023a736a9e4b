// RUN: remx-opt %s | remx-opt | FileCheck %s

!rows = tensor<?x4xf32, #nn.exprs<[n, 4]>>

// Expressions print in canonical form. A name that could be misread is quoted.
// CHECK-LABEL: @expressions
// CHECK: nn.require [h * h - 1, floordiv(h + 3, 4), min(h, 3), "i0" + "my size"], "too small"
func.func @expressions() {
  nn.require [(h + 1) * (h - 1), floordiv(floordiv(h + 1, 2) + 1, 2), min(3, h), "my size" + "i0"], "too small"
  return
}

// CHECK-LABEL: @bodies
// CHECK: nn.compute dense order [1, 0] : tensor<?x4xf32, #nn.exprs<[n, 4]>>
// CHECK:   nn.index(i0)
// CHECK:   nn.read %arg0[v0, i1] (%{{.*}}) : tensor<?x4xf32
// CHECK:   nn.reduce max i2 = 0 to i1 + 1 : f32
// CHECK:     nn.when [i2 - 1] else %{{.*}} : f32
func.func @bodies(%x: !rows) -> !rows {
  %y = nn.compute dense order [1, 0] : !rows {
    %row = nn.index (i0)
    %first = nn.read %x[v0, i1] (%row) : !rows
    %top = nn.reduce max i2 = 0 to i1 + 1 : f32 {
      %0 = nn.when [i2 - 1] else %first : f32 {
        %1 = nn.read %x[i0, i2 - 1] : !rows
        nn.yield %1 : f32
      }
      nn.yield %0 : f32
    }
    nn.yield %top : f32
  }
  return %y : !rows
}

// CHECK-LABEL: @structured
// CHECK: nn.constant "w" : tensor<2x2x1x1xf32>
// CHECK: nn.conv %arg0, %{{.*}}, %arg1 window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1 using library
// CHECK: nn.scale_shift %{{.*}}, %arg1, %arg1 axis 1
// CHECK: nn.matmul
// CHECK: nn.concat %{{.*}}, %arg0 axis 1
// CHECK: nn.routine "f"(%arg2) [#nn.expr<n + 1>, 5.000000e-01] items(n) cycles(8 * n)
// CHECK: nn.measure "kept" = %{{.*}} : tensor<1xi64>
func.func @structured(%x: tensor<1x2x3x3xf32>, %b: tensor<2xf32>, %mask: tensor<8xi1>) {
  %w = nn.constant "w" : tensor<2x2x1x1xf32>
  %0 = nn.conv %x, %w, %b window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1 using library
      : (tensor<1x2x3x3xf32>, tensor<2x2x1x1xf32>, tensor<2xf32>) -> tensor<1x2x3x3xf32>
  %1 = nn.scale_shift %0, %b, %b axis 1 : tensor<1x2x3x3xf32>, tensor<2xf32>
  %2 = nn.matmul %1, %x : (tensor<1x2x3x3xf32>, tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32>
  %3 = nn.concat %2, %x axis 1 : (tensor<1x2x3x3xf32>, tensor<1x2x3x3xf32>) -> tensor<1x4x3x3xf32>
  %4 = nn.routine "f"(%mask) [#nn.expr<n + 1>, 0.5] items(n) cycles(8 * n)
      : (tensor<8xi1>) -> tensor<1xi64>
  nn.measure "kept" = %4 : tensor<1xi64>
  return
}
