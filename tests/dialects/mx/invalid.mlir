// RUN: remx-opt %s -split-input-file -verify-diagnostics

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'kernel' must hold one, two or three values}}
  %0 = mx.convolution %x, %x filters 8 kernel [] stride [] dilate [] pad [] groups 1
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'kernel' must hold 1 value of 1 or more, not (0)}}
  %0 = mx.convolution %x, %x filters 8 kernel [0] stride [1] dilate [1] pad [0] groups 1
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'stride' must hold 2 values of 1 or more, not (2)}}
  // expected-error @below {{attribute 'pad' must hold 2 values of 0 or more, not (-1, 0)}}
  // expected-error @below {{attribute 'dilate' must hold 2 values of 1 or more, not (0, 1)}}
  %0 = mx.convolution %x, %x filters 8 kernel [3, 3] stride [2] dilate [0, 1] pad [-1, 0] groups 1
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'num_filter' must be positive, not 0}}
  %0 = mx.convolution %x, %x filters 0 kernel [3] stride [1] dilate [1] pad [0] groups 1
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'num_group' must divide 'num_filter'}}
  %0 = mx.convolution %x, %x filters 8 kernel [3] stride [1] dilate [1] pad [0] groups 3
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'adj' must hold 1 value of 0 or more, not (0, 0)}}
  // expected-error @below {{attribute 'target_shape' must hold 1 value of 1 or more, not (0)}}
  %0 = mx.deconvolution %x, %x filters 8 kernel [3] stride [1] dilate [1] pad [0] groups 1 adj [0, 0] target [0]
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'repeat' must be positive, not 0}}
  %0 = mx.arange from 0.0 step 1.0 repeat 0 length 4 of f32 : () -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'repeat' must be positive, not -1}}
  %0 = mx.arange_like %x from 0.0 step 1.0 repeat -1 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{clip takes 2 parameters}}
  %0 = mx.unary clip %x with [0.0] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs as many outputs as inputs}}
  %0 = mx.multicast %x, %x : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'scale' must be positive, not 0}}
  %0 = mx.upsample %x scale 0 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs a positive height and width, or a positive scale for each}}
  %0 = mx.bilinear_resize scale %x with [2.0, -1.0] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{takes a second input in mode 'like', and only then}}
  %0 = mx.bilinear_resize like %x : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'size' must hold 2 values of 1 or more, not (1, 2, 3)}}
  %0 = mx.image_resize linear %x size [1, 2, 3] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attributes 'source' and 'destination' must name equally many axes}}
  %0 = mx.arrange move %x from [0, 1] to [1] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'output_size' must hold 1 value of 1 or more, not (4, 4)}}
  %0 = mx.patches %x kernel [3] stride [1] dilate [1] pad [0] onto [4, 4] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{takes values to fill a diagonal with}}
  %0 = mx.diagonal fill %x offset 0 axes 0, 1 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'subscripts' must hold letters}}
  %0 = mx.contract einsum %x as "ij,jk" : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs two inputs}}
  %0 = mx.contract kron %x : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{must sum over equally many axes}}
  %0 = mx.contract tensordot %x, %x axes [0] with [] : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'shape' holds an unknown code}}
  %0 = mx.reshape %x shape [-7] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'shape' may leave only one extent to be inferred}}
  %0 = mx.reshape %x shape [-1, -1] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{a split needs two factors, of which one may be -1}}
  %0 = mx.reshape %x shape [-4, 2] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'block_size' must be positive, not 0}}
  %0 = mx.depth_to_space %x block 0 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'block_size' must be positive, not 0}}
  %0 = mx.space_to_depth %x block 0 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'size' must hold 2 values of 0 or more, not (4)}}
  %0 = mx.broadcast %x size [4] axes [0, 1] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attributes 'lhs_axes' and 'rhs_axes' must be equally long}}
  %0 = mx.broadcast_like %x, %x axes [0] from [] : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'num_groups' must be positive, not 0}}
  %0 = mx.group_norm %x, %x, %x groups 0 eps 1.0 : (!t, !t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'nsize' must be positive and odd}}
  %0 = mx.lrn %x size 4 alpha 1.0 beta 1.0 knorm 1.0 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{takes lengths only along a single axis}}
  %0 = mx.softmax %x, %x axis 1 onward : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{pooling_convention 'same' needs one spatial axis and no padding}}
  %0 = mx.pooling max %x kernel [2, 2] stride [1, 1] pad [0, 0] same : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'output_size' must hold 2 values of 1 or more, not (7)}}
  %0 = mx.adaptive_pooling %x size [7] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'state_size' must be from 1 to}}
  // expected-error @below {{attribute 'num_layers' must be from 1 to}}
  // expected-error @below {{needs two states for an LSTM, and one for other cells}}
  %0:2 = mx.rnn lstm %x, %x, %x hidden 0 layers 0 : (!t, !t, !t) -> (!t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'axis' must be 0 or 1}}
  %0 = mx.sequence_mask %x, %x axis 2 value 0.0 : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'axis' must be 0 or 1}}
  %0 = mx.sequence_last %x, %x axis -1 : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'step' must not be 0}}
  // expected-error @below {{a strict slice must have a step of 1}}
  %0 = mx.slice %x axis 0 step 0 strict : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'h_w' must hold 2 values of 1 or more, not (0, 0)}}
  // expected-error @below {{attribute 'offset' must hold 2 values of 0 or more, not (-1, 0)}}
  %0 = mx.crop %x size [0, 0] offset [-1, 0] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs at least one output}}
  mx.split %x axis 0 : (!t) -> ()
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'indices' must hold 2 values of 0 or more, not (0, 4, 2)}}
  // expected-error @below {{attribute 'indices' must be in ascending order}}
  %0:2 = mx.split %x axis 0 starts [0, 4, 2] : (!t) -> (!t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs at least one input}}
  %0 = mx.concat axis 0 : () -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attribute 'pad_width' must hold two values for each axis}}
  %0 = mx.pad edge %x width [1, 1, 1] value 0.0 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{must have 3 outputs}}
  %0 = mx.decompose svd %x : (!t) -> !t
  return
}
