// RUN: remx-opt %s -nn-assign-layouts | FileCheck %s

!part = tensor<1x2x3x3xf32>
!whole = tensor<1x4x3x3xf32>

// The concatenation is channels-last, like the convolution that writes its first half. The caller's
// input has to be copied into the second. What the caller gets back is row-major.
// CHECK:      %[[CONV:.*]] = nn.conv
// CHECK-NEXT: %[[COPY:.*]] = nn.compute order [0, 2, 3, 1]
// CHECK:      nn.concat %[[CONV]], %[[COPY]] axis 1 order [0, 2, 3, 1]
// CHECK-NEXT: nn.compute order [0, 1, 2, 3]
func.func @main(%x: !part, %w: tensor<2x2x1x1xf32>) -> !whole {
  %0 = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (!part, tensor<2x2x1x1xf32>) -> !part
  %1 = nn.concat %0, %x axis 1 : (!part, !part) -> !whole
  %2 = nn.compute : !whole {
    %a = nn.read %1[i0, i1, i2, i3] : !whole
    %b = math.exp %a : f32
    nn.yield %b : f32
  }
  return %2 : !whole
}
