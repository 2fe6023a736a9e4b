// RUN: remx-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{expects one stride for each axis of each argument and result}}
exec.kernel @k strides [#nn.exprs<[1]>] {
^bb0(%x: tensor<4xf32>):
  exec.return %x : tensor<4xf32>
}

// -----

exec.program {
  // expected-error @below {{names no kernel}}
  exec.launch @missing()
}

// -----

exec.kernel @k strides [#nn.exprs<[1]>, #nn.exprs<[1]>] {
^bb0(%x: tensor<4xf32>):
  exec.return %x : tensor<4xf32>
}
exec.program {
  // expected-error @below {{expects 2 addresses}}
  exec.launch @k()
}

// -----

exec.program {
  // expected-error @below {{expects a frame of 16 words}}
  exec.call rnn() [1, 2]
}
