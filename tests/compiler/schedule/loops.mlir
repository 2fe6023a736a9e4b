// RUN: remx-opt %s -nn-to-exec | FileCheck %s
// RUN: remx-opt %s -pass-pipeline='builtin.module(nn-to-exec,exec.program(exec-plan-arena))' | FileCheck %s --check-prefix=ARENA

// The body reads its row of %xs where it lies. The state starts in the caller's memory, and then
// takes turns between the halves of one buffer.
// CHECK:      %[[XS:.*]] = exec.input "input0"
// CHECK:      %[[START:.*]] = exec.input "input1"
// CHECK:      %[[PAIR:.*]] = exec.buffer(512)
// CHECK:      exec.loop "round.0" to (8) {
// CHECK-NEXT:   exec.offset %[[XS]](256 * {{.*}}round.0
// CHECK-NEXT:   %[[HALF:.*]] = exec.offset %[[PAIR]]
// CHECK-NEXT:   exec.select({{.*}}) %[[HALF]], %[[START]]

// The pair lives through every round, so the body's own buffer goes above it.
// ARENA: exec.arena(768)
func.func @main(%xs: tensor<8x64xf32>, %start: tensor<64xf32>) -> tensor<64xf32> {
  %last = nn.loop @step rounds (8) sequences(%xs) states(%start) captures()
      : (tensor<8x64xf32>, tensor<64xf32>) -> tensor<64xf32>
  %y = nn.compute order [0] : tensor<64xf32> {
    %0 = nn.read %last[i0] : tensor<64xf32>
    nn.yield %0 : f32
  }
  return %y : tensor<64xf32>
}

func.func private @step(%x: tensor<64xf32>, %state: tensor<64xf32>) -> tensor<64xf32> {
  %sum = nn.compute order [0] : tensor<64xf32> {
    %0 = nn.read %x[i0] : tensor<64xf32>
    %1 = nn.read %state[i0] : tensor<64xf32>
    %2 = arith.addf %0, %1 : f32
    nn.yield %2 : f32
  }
  %next = nn.compute order [0] : tensor<64xf32> {
    %0 = nn.read %sum[-i0 + 63] : tensor<64xf32>
    nn.yield %0 : f32
  }
  return %next : tensor<64xf32>
}
