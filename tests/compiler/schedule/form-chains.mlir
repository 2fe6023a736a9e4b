// RUN: remx-opt %s -nn-form-chains | FileCheck %s

!large = tensor<1x32x200x200xf32>
!pooled = tensor<1x32x100x200xf32>

module attributes {remx.target = "x86-64-v4"} {
  // Five megabytes lie between the two, and the reader takes two rows for each of its own.
  // CHECK-LABEL: @rows
  // CHECK: nn.compute order [0, 2, 3, 1] {nn.chained}
  func.func @rows(%x: !large) -> !pooled {
    %0 = nn.compute order [0, 2, 3, 1] : !large {
      %a = nn.read %x[0, i1, i2, i3] : !large
      %b = math.exp %a : f32
      nn.yield %b : f32
    }
    %1 = nn.compute order [0, 2, 3, 1] : !pooled {
      %sum = nn.reduce add i4 = 0 to 2 : f32 {
        %a = nn.read %0[0, i1, 2 * i2 + i4, i3] : !large
        nn.yield %a : f32
      }
      nn.yield %sum : f32
    }
    return %1 : !pooled
  }

  // This reader goes up the image while its producer goes down.
  // CHECK-LABEL: @upside_down
  // CHECK-NOT: nn.chained
  func.func @upside_down(%x: !large) -> !large {
    %0 = nn.compute order [0, 2, 3, 1] : !large {
      %a = nn.read %x[0, i1, i2, i3] : !large
      %b = math.exp %a : f32
      nn.yield %b : f32
    }
    %1 = nn.compute order [0, 2, 3, 1] : !large {
      %a = nn.read %0[0, i1, 199 - i2, i3] : !large
      %b = math.exp %a : f32
      nn.yield %b : f32
    }
    return %1 : !large
  }
}
