// RUN: remx-opt %s -split-input-file -pass-pipeline='builtin.module(exec.program(exec-plan-arena))' | FileCheck %s

exec.kernel @step strides [#nn.exprs<[]>, #nn.exprs<[]>] {
^bb0(%x: tensor<f32>):
  exec.return %x : tensor<f32>
}

// %a is dead when %c is written, so they share offset 0. %b lives with both, so it goes above the
// larger: 256 bytes, and then its own 100 rounded up to 128.
// CHECK: %[[ARENA:.*]] = exec.arena(384)
// CHECK: exec.offset %[[ARENA]](0)
// CHECK: exec.offset %[[ARENA]](256)
// CHECK: exec.offset %[[ARENA]](0)
exec.program {
  %a = exec.buffer(256)
  %b = exec.buffer(100)
  exec.launch @step(%a, %b)
  %c = exec.buffer(192)
  exec.launch @step(%b, %c)
}

// -----

exec.kernel @step strides [#nn.exprs<[]>, #nn.exprs<[]>] {
^bb0(%x: tensor<f32>):
  exec.return %x : tensor<f32>
}

// The same with symbols, where either of %a and %c may be the larger. A size that depends on the data
// cannot be planned.
// CHECK: exec.let "arena.0" = (max(
// CHECK: exec.offset %{{.*}}(0)
// CHECK: exec.offset %{{.*}}("arena.0")
// CHECK: exec.offset %{{.*}}(0)
// CHECK: exec.buffer(kept)
exec.program {
  %x = exec.input "data" : tensor<?x?xf32, #nn.exprs<[h, w]>>
  %a = exec.buffer(256 * h)
  %b = exec.buffer(64)
  exec.launch @step(%a, %b)
  %c = exec.buffer(192 * w)
  exec.launch @step(%b, %c)
  exec.measure "kept" = %c
  %d = exec.buffer(kept)
}
