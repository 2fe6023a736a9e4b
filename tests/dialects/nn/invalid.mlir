// RUN: remx-opt %s -split-input-file -verify-diagnostics

func.func @f(%x: tensor<4xf32>, %s: f32) {
  %y = nn.compute : tensor<4xf32> {
    // expected-error @below {{expects one index for each axis}}
    %0 = nn.read %x[i0, i0] : tensor<4xf32>
    nn.yield %0 : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: f32) {
  %y = nn.compute : tensor<4xf32> {
    // expected-error @below {{uses an operand that it does not have}}
    %0 = nn.read %x[v0] : tensor<4xf32>
    nn.yield %0 : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: f32) {
  %y = nn.compute : tensor<4xf32> {
    // expected-error @below {{uses i1, which no enclosing loop defines}}
    %0 = nn.read %x[i1] : tensor<4xf32>
    nn.yield %0 : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: f32) {
  %y = nn.compute : tensor<4xf32> {
    // expected-error @below {{defines i0 again}}
    %0 = nn.reduce add i0 = 0 to 4 : f32 { nn.yield %s : f32 }
    nn.yield %0 : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: f32) {
  %y = nn.compute : tensor<4xf32> {
    // expected-error @below {{expected a loop index such as i2}}
    %0 = nn.reduce add n = 0 to 4 : f32 { nn.yield %s : f32 }
    nn.yield %0 : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: f32) {
  %y = nn.compute : tensor<4xi32> {
    // expected-error @below {{expects a value of type 'i32'}}
    nn.yield %s : f32
  }
  return
}

// -----

func.func @f(%s: f32) {
  // expected-error @below {{expects its order to name each axis once}}
  %y = nn.compute order [0, 0] : tensor<4x4xf32> { nn.yield %s : f32 }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{has an axis out of range}}
  %y = nn.concat %x axis 1 : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{expects parts of the result's rank and element type}}
  %y = nn.concat %x axis 0 : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{has parts that add up to 8}}
  %y = nn.concat %x, %x axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{has an axis out of range}}
  %y = nn.scale_shift %x, %x, %x axis 1 : tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: tensor<3xf32>) {
  // expected-error @below {{expects its scale to have shape (4), not (3)}}
  %y = nn.scale_shift %x, %s, %s axis 0 : tensor<4xf32>, tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3x3xf32>, %w: tensor<2x2x1x1xf32>) {
  // expected-error @below {{expects an input and a result of rank 4}}
  %y = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (tensor<2x3x3xf32>, tensor<2x2x1x1xf32>) -> tensor<2x3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x3x3xf32>, %w: tensor<2x2x1x1xf32>) {
  // expected-error @below {{expects two positive values for the window}}
  %y = nn.conv %x, %w window [1, 0] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (tensor<1x2x3x3xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x3x3xf32>, %w: tensor<2x2x1x1xf32>) {
  // expected-error @below {{expects constant channel counts that the groups divide}}
  %y = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 3
      : (tensor<1x2x3x3xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x3x3xf32>, %w: tensor<2x3x1x1xf32>) {
  // expected-error @below {{expects its weights to have shape (2, 2, 1, 1), not (2, 3, 1, 1)}}
  %y = nn.conv %x, %w window [1, 1] strides [1, 1] dilations [1, 1] pads [0, 0] groups 1
      : (tensor<1x2x3x3xf32>, tensor<2x3x1x1xf32>) -> tensor<1x2x3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{expects an input and a result of the same rank, 2 or more}}
  %y = nn.matmul %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @below {{cannot multiply (2, 3) by (2, 3) to give (2, 3)}}
  %y = nn.matmul %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<5x2x2xf32>, %w: tensor<1x2x2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @below {{expects two states for an LSTM, and one for other cells}}
  %y, %h = nn.rnn lstm %x, %w, %w, %b, %b, %w
      : (tensor<5x2x2xf32>, tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2x2xf32>)
      -> (tensor<5x2x2xf32>, tensor<1x2x2xf32>)
  return
}

// -----

func.func @f(%x: tensor<5x2xf32>, %w: tensor<1x2x2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @below {{expects an input and recurrent weights of rank 3}}
  %y, %h = nn.rnn tanh %x, %w, %w, %b, %b, %w
      : (tensor<5x2xf32>, tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2x2xf32>)
      -> (tensor<5x2xf32>, tensor<1x2x2xf32>)
  return
}

// -----

func.func @f(%x: tensor<5x2x2xf32>, %w: tensor<1x2x2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @below {{expects its input weights to have shape (1, 6, 2), not (1, 2, 2)}}
  %y, %h = nn.rnn gru %x, %w, %w, %b, %b, %w
      : (tensor<5x2x2xf32>, tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2x2xf32>)
      -> (tensor<5x2x2xf32>, tensor<1x2x2xf32>)
  return
}

// -----

func.func @f(%counts: tensor<4xi64>) {
  // expected-error @below {{expects a tensor of one element}}
  nn.measure "kept" = %counts : tensor<4xi64>
  return
}
