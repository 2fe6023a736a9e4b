// RUN: remx-opt %s | remx-opt | FileCheck %s

!t = !mx.unknown

// CHECK-LABEL: func @convolution
func.func @convolution(%x: !t) {
  // CHECK: mx.convolution %arg0, %arg0, %arg0 filters 8 kernel [3, 3] stride [2, 2] dilate [1, 1] pad [1, 1] groups 2 :
  %0 = mx.convolution %x, %x, %x filters 8 kernel [3, 3] stride [2, 2] dilate [1, 1] pad [1, 1] groups 2
      : (!t, !t, !t) -> !t
  // CHECK: mx.deconvolution %arg0, %arg0 filters 8 kernel [4] stride [2] dilate [1] pad [1] groups 1 adj [0] target [16] :
  %1 = mx.deconvolution %x, %x filters 8 kernel [4] stride [2] dilate [1] pad [1] groups 1 adj [0] target [16]
      : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @ordering
func.func @ordering(%x: !t) {
  // CHECK: mx.top %arg0 axis -1 count 5 ascending :
  %0:2 = mx.top %x axis -1 count 5 ascending : (!t) -> (!t, !t)
  // CHECK: mx.mark %arg0, %arg0 axis 1 :
  %1 = mx.mark %x, %x axis 1 : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @scatter
func.func @scatter(%x: !t) {
  // CHECK: mx.scatter %arg0, %arg0 shape [4, 5] :
  %0 = mx.scatter %x, %x shape [4, 5] : (!t, !t) -> !t
  // CHECK: mx.scatter %arg0, %arg0, %arg0 adds broadcast :
  %1 = mx.scatter %x, %x, %x adds broadcast : (!t, !t, !t) -> !t
  // CHECK: mx.ravel %arg0 shape [-1, 5] inverse :
  %3 = mx.ravel %x shape [-1, 5] inverse : (!t) -> !t
  // CHECK: mx.slice_assign %arg0, %arg0 axis 1 from 4 to 0 step -2 :
  %4 = mx.slice_assign %x, %x axis 1 from 4 to 0 step -2 : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @boxes
func.func @boxes(%x: !t) {
  // CHECK: mx.box_nms %arg0 {
  %0 = mx.box_nms %x {background = -1, boxColumn = 2, classColumn = 0, scoreColumn = 1,
      threshold = 0.5, topk = 400, validScore = 0.0} : (!t) -> !t
  // CHECK: mx.box_iou %arg0, %arg0 center :
  %1 = mx.box_iou %x, %x center : (!t, !t) -> !t
  // CHECK: mx.box_decode %arg0, %arg0 scales [1.000000e-01, 1.000000e-01, 2.000000e-01, 2.000000e-01] limit 4.000000e+00 center :
  %2 = mx.box_decode %x, %x scales [0.1, 0.1, 0.2, 0.2] limit 4.0 center : (!t, !t) -> !t
  // CHECK: mx.box_encode %arg0, %arg0, %arg0, %arg0, %arg0, %arg0 :
  %3:2 = mx.box_encode %x, %x, %x, %x, %x, %x : (!t, !t, !t, !t, !t, !t) -> (!t, !t)
  // CHECK: mx.matching %arg0 threshold 5.000000e-01 topk -1 ascending :
  %4:2 = mx.matching %x threshold 0.5 topk -1 ascending : (!t) -> (!t, !t)
  // CHECK: mx.multibox_prior %arg0 sizes [5.000000e-01] ratios [2.000000e+00] steps [-1.000000e+00, -1.000000e+00] offsets [5.000000e-01, 5.000000e-01] :
  %5 = mx.multibox_prior %x sizes [0.5] ratios [2.0] steps [-1.0, -1.0] offsets [0.5, 0.5]
      : (!t) -> !t
  // CHECK: mx.multibox_detection %arg0, %arg0 {
  %6 = mx.multibox_detection %x, %x {threshold = 0.5, topk = -1, validScore = 0.01} : (!t, !t) -> !t
  // CHECK: mx.multibox_target %arg0, %arg0, %arg0 {
  %7:3 = mx.multibox_target %x, %x, %x {ignoreLabel = -1.0, miningRatio = 3.0,
      miningThreshold = 0.5, threshold = 0.5, variances = [0.1, 0.1, 0.2, 0.2]}
      : (!t, !t, !t) -> (!t, !t, !t)
  // CHECK: mx.proposal %arg0, %arg0, %arg0 {
  %8:2 = mx.proposal %x, %x, %x {count = 300, minSize = 16, ratios = [1.0], scales = [8.0],
      stride = 16, threshold = 0.5, topk = 6000} : (!t, !t, !t) -> (!t, !t)
  return
}

// CHECK-LABEL: func @regions
func.func @regions(%x: !t) {
  // CHECK: mx.roi_pool centered %arg0, %arg0 size [7, 7] scale 6.250000e-02 groups [1, 1] samples 2 :
  %0 = mx.roi_pool centered %x, %x size [7, 7] scale 0.0625 groups [1, 1] samples 2 : (!t, !t) -> !t
  // CHECK: mx.mask_target %arg0, %arg0, %arg0, %arg0 classes 80 size [14, 14] samples 2 centered :
  %1:2 = mx.mask_target %x, %x, %x, %x classes 80 size [14, 14] samples 2 centered
      : (!t, !t, !t, !t) -> (!t, !t)
  return
}

// CHECK-LABEL: func @sampling
func.func @sampling(%x: !t) {
  // CHECK: mx.grid %arg0 size [8, 8] :
  %0 = mx.grid %x size [8, 8] : (!t) -> !t
  // CHECK: mx.grid_sample %arg0, %arg0 :
  %1 = mx.grid_sample %x, %x : (!t, !t) -> !t
  // CHECK: mx.deform %arg0, %arg0, %arg0 kernel [3, 3] stride [1, 1] dilate [1, 1] pad [1, 1] groups 4 :
  %2 = mx.deform %x, %x, %x kernel [3, 3] stride [1, 1] dilate [1, 1] pad [1, 1] groups 4
      : (!t, !t, !t) -> !t
  // CHECK: mx.correlation %arg0, %arg0 kernel 1 stride 1 reach 4 step 2 subtracts :
  %3 = mx.correlation %x, %x kernel 1 stride 1 reach 4 step 2 subtracts : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @creation
func.func @creation(%x: !t) {
  // CHECK: mx.weight "w" shape [8, -1] of f16 :
  %0 = mx.weight "w" shape [8, -1] of f16 : () -> !t
  // CHECK: mx.fill 1.500000e+00 shape [-1, 40] of f32 :
  %1 = mx.fill 1.500000e+00 shape [-1, 40] of f32 : () -> !t
  // CHECK: mx.fill_like %arg0, 1.000000e+00 :
  %2 = mx.fill_like %x, 1.000000e+00 : (!t) -> !t
  // CHECK: mx.arange from 0.000000e+00 step 5.000000e-01 repeat 2 length 8 of f32 :
  %3 = mx.arange from 0.000000e+00 step 5.000000e-01 repeat 2 length 8 of f32 : () -> !t
  // CHECK: mx.arange_like %arg0 from 0.000000e+00 step 1.000000e+00 repeat 1 axis -1 :
  %4 = mx.arange_like %x from 0.000000e+00 step 1.000000e+00 repeat 1 axis -1 : (!t) -> !t
  // CHECK: mx.shape_array %arg0 :
  %5 = mx.shape_array %x : (!t) -> !t
  return
}

// CHECK-LABEL: func @elementwise
func.func @elementwise(%x: !t) {
  // CHECK: mx.unary clip %arg0 with [0.123456789, 0x7FF0000000000000 : f64] :
  %0 = mx.unary clip %x with [0.123456789, 0x7FF0000000000000 : f64] : (!t) -> !t
  // CHECK: mx.binary greater_equal %arg0, %arg0 broadcast numpy :
  %1 = mx.binary greater_equal %x, %x broadcast numpy : (!t, !t) -> !t
  // CHECK: mx.scalar div %arg0, 2.000000e+00 reversed fractional :
  %2 = mx.scalar div %x, 2.000000e+00 reversed fractional : (!t) -> !t
  // CHECK: mx.prelu %arg0, %arg0 :
  %3 = mx.prelu %x, %x : (!t, !t) -> !t
  // CHECK: mx.cast %arg0 to ui8 amp :
  %4 = mx.cast %x to ui8 amp : (!t) -> !t
  // CHECK: mx.multicast %arg0, %arg0 narrow :
  %5:2 = mx.multicast %x, %x narrow : (!t, !t) -> (!t, !t)
  // CHECK: mx.where %arg0, %arg0, %arg0 numpy :
  %6 = mx.where %x, %x, %x numpy : (!t, !t, !t) -> !t
  return
}

// CHECK-LABEL: func @image
func.func @image(%x: !t) {
  // CHECK: mx.upsample %arg0, %arg0 scale 2 :
  %0 = mx.upsample %x, %x scale 2 : (!t, !t) -> !t
  // CHECK: mx.bilinear_resize odd_scale %arg0 with [2.000000e+00, 2.000000e+00] align_corners :
  %1 = mx.bilinear_resize odd_scale %x with [2.000000e+00, 2.000000e+00] align_corners : (!t) -> !t
  // CHECK: mx.image_resize nearest %arg0 size [224] :
  %2 = mx.image_resize nearest %x size [224] : (!t) -> !t
  // CHECK: mx.image_to_tensor %arg0 :
  %3 = mx.image_to_tensor %x : (!t) -> !t
  // CHECK: mx.image_normalize %arg0 mean [5.000000e-01] std [2.500000e-01] :
  %4 = mx.image_normalize %x mean [5.000000e-01] std [2.500000e-01] : (!t) -> !t
  return
}

// CHECK-LABEL: func @indexing
func.func @indexing(%x: !t) {
  // CHECK: mx.take %arg0, %arg0 axis -1 wrap :
  %0 = mx.take %x, %x axis -1 wrap : (!t, !t) -> !t
  // CHECK: mx.embedding %arg0, %arg0 rows 100 columns 8 :
  %1 = mx.embedding %x, %x rows 100 columns 8 : (!t, !t) -> !t
  // CHECK: mx.pick %arg0, %arg0 axis 1 keepdims :
  %2 = mx.pick %x, %x axis 1 keepdims : (!t, !t) -> !t
  // CHECK: mx.gather_nd %arg0, %arg0 :
  %3 = mx.gather_nd %x, %x : (!t, !t) -> !t
  // CHECK: mx.one_hot %arg0 depth 10 on 1.000000e+00 off 0.000000e+00 of i32 :
  %4 = mx.one_hot %x depth 10 on 1.000000e+00 off 0.000000e+00 of i32 : (!t) -> !t
  // CHECK: mx.boolean_mask %arg0, %arg0 axis 0 :
  %5 = mx.boolean_mask %x, %x axis 0 : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @layout
func.func @layout(%x: !t) {
  // CHECK: mx.reshape %arg0 shape [0, -1] reverse :
  %0 = mx.reshape %x shape [0, -1] reverse : (!t) -> !t
  // CHECK: mx.reshape_like %arg0, %arg0 replace 1 to 3 by -2 :
  %1 = mx.reshape_like %x, %x replace 1 to 3 by -2 : (!t, !t) -> !t
  // CHECK: mx.expand_dims %arg0 axis -1 :
  %2 = mx.expand_dims %x axis -1 : (!t) -> !t
  // CHECK: mx.squeeze %arg0 axes [0, 2] numpy :
  %3 = mx.squeeze %x axes [0, 2] numpy : (!t) -> !t
  // CHECK: mx.transpose %arg0 axes [0, 2, 1] :
  %4 = mx.transpose %x axes [0, 2, 1] : (!t) -> !t
  // CHECK: mx.swap_axes %arg0 axes 1, -1 :
  %5 = mx.swap_axes %x axes 1, -1 : (!t) -> !t
  // CHECK: mx.reverse %arg0 axes [1] :
  %6 = mx.reverse %x axes [1] : (!t) -> !t
  // CHECK: mx.depth_to_space %arg0 block 2 :
  %7 = mx.depth_to_space %x block 2 : (!t) -> !t
  // CHECK: mx.space_to_depth %arg0 block 2 :
  %8 = mx.space_to_depth %x block 2 : (!t) -> !t
  // CHECK: mx.broadcast %arg0 size [12] axes [1] :
  %9 = mx.broadcast %x size [12] axes [1] : (!t) -> !t
  // CHECK: mx.broadcast_like %arg0, %arg0 axes [0] from [1] :
  %10 = mx.broadcast_like %x, %x axes [0] from [1] : (!t, !t) -> !t
  // CHECK: mx.tile %arg0 reps [2, 1] :
  %11 = mx.tile %x reps [2, 1] : (!t) -> !t
  // CHECK: mx.repeat %arg0 repeats 3 axis 0 :
  %12 = mx.repeat %x repeats 3 axis 0 : (!t) -> !t
  return
}

// CHECK-LABEL: func @normalization
func.func @normalization(%x: !t) {
  // CHECK: mx.batch_norm %arg0, %arg0, %arg0, %arg0, %arg0 axis 1 eps 1.000000e-03 fix_gamma :
  %0 = mx.batch_norm %x, %x, %x, %x, %x axis 1 eps 1.000000e-03 fix_gamma
      : (!t, !t, !t, !t, !t) -> !t
  // CHECK: mx.layer_norm %arg0, %arg0, %arg0 axis -1 eps 1.000000e-05 :
  %1 = mx.layer_norm %x, %x, %x axis -1 eps 1.000000e-05 : (!t, !t, !t) -> !t
  // CHECK: mx.group_norm %arg0, %arg0, %arg0 groups 4 eps 1.000000e-05 :
  %2 = mx.group_norm %x, %x, %x groups 4 eps 1.000000e-05 : (!t, !t, !t) -> !t
  // CHECK: mx.l2_normalize channel %arg0 eps 1.000000e-10 :
  %3 = mx.l2_normalize channel %x eps 1.000000e-10 : (!t) -> !t
  // CHECK: mx.lrn %arg0 size 5 alpha 1.000000e-04 beta 7.500000e-01 knorm 2.000000e+00 :
  %4 = mx.lrn %x size 5 alpha 1.000000e-04 beta 7.500000e-01 knorm 2.000000e+00 : (!t) -> !t
  // CHECK: mx.softmax %arg0 axis 1 onward log temperature 2.000000e+00 :
  %5 = mx.softmax %x axis 1 onward log temperature 2.000000e+00 : (!t) -> !t
  return
}

// CHECK-LABEL: func @pooling
func.func @pooling(%x: !t) {
  // CHECK: mx.pooling avg %arg0 kernel [3, 3] stride [2, 2] pad [1, 1] full exclude_pad :
  %0 = mx.pooling avg %x kernel [3, 3] stride [2, 2] pad [1, 1] full exclude_pad : (!t) -> !t
  // CHECK: mx.global_pooling max %arg0 :
  %1 = mx.global_pooling max %x : (!t) -> !t
  // CHECK: mx.adaptive_pooling %arg0 size [7, 7] :
  %2 = mx.adaptive_pooling %x size [7, 7] : (!t) -> !t
  return
}

// CHECK-LABEL: func @product
func.func @product(%x: !t) {
  // CHECK: mx.fully_connected %arg0, %arg0, %arg0 units 10 flatten :
  %0 = mx.fully_connected %x, %x, %x units 10 flatten : (!t, !t, !t) -> !t
  // CHECK: mx.dot %arg0, %arg0 transpose_a :
  %1 = mx.dot %x, %x transpose_a : (!t, !t) -> !t
  // CHECK: mx.batch_dot %arg0, %arg0 transpose_b numpy :
  %2 = mx.batch_dot %x, %x transpose_b numpy : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @reduction
func.func @reduction(%x: !t) {
  // CHECK: mx.reduce argmax %arg0 axes [1] exclude keepdims numpy :
  %0 = mx.reduce argmax %x axes [1] exclude keepdims numpy : (!t) -> !t
  return
}

// CHECK-LABEL: func @sequence
func.func @sequence(%x: !t) {
  // CHECK: mx.rnn lstm %arg0, %arg0, %arg0, %arg0 hidden 16 layers 2 bidirectional :
  %0:3 = mx.rnn lstm %x, %x, %x, %x hidden 16 layers 2 bidirectional
      : (!t, !t, !t, !t) -> (!t, !t, !t)
  // CHECK: mx.sequence_mask %arg0, %arg0 axis 1 value 0.000000e+00 :
  %1 = mx.sequence_mask %x, %x axis 1 value 0.000000e+00 : (!t, !t) -> !t
  // CHECK: mx.sequence_last %arg0, %arg0 axis 0 :
  %2 = mx.sequence_last %x, %x axis 0 : (!t, !t) -> !t
  // CHECK: mx.sequence_reverse %arg0, %arg0 :
  %3 = mx.sequence_reverse %x, %x : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @slicing
func.func @slicing(%x: !t) {
  // CHECK: mx.slice %arg0 axis 1 from -3 to 5 step 1 strict :
  %0 = mx.slice %x axis 1 from -3 to 5 step 1 strict : (!t) -> !t
  // CHECK: mx.slice_like %arg0, %arg0 axes [2, 3] :
  %1 = mx.slice_like %x, %x axes [2, 3] : (!t, !t) -> !t
  // CHECK: mx.crop %arg0 size [25, 25] offset [0, 0] center :
  %2 = mx.crop %x size [25, 25] offset [0, 0] center : (!t) -> !t
  // CHECK: mx.split %arg0 axis 1 starts [0, 3] squeeze :
  %3:2 = mx.split %x axis 1 starts [0, 3] squeeze : (!t) -> (!t, !t)
  // CHECK: mx.concat %arg0, %arg0 axis -1 :
  %4 = mx.concat %x, %x axis -1 : (!t, !t) -> !t
  // CHECK: mx.pad reflect %arg0 width [0, 0, 1, 2] value 0.000000e+00 :
  %5 = mx.pad reflect %x width [0, 0, 1, 2] value 0.000000e+00 : (!t) -> !t
  return
}

// CHECK-LABEL: func @linear_algebra
func.func @linear_algebra(%x: !t) {
  // CHECK: mx.matrix_part extract_triangle %arg0 below 1 :
  %0 = mx.matrix_part extract_triangle %x below 1 : (!t) -> !t
  // CHECK: mx.decompose symmetric_eigen %arg0 numpy :
  %1:2 = mx.decompose symmetric_eigen %x numpy : (!t) -> (!t, !t)
  // CHECK: mx.solve %arg0, %arg0 lower transposed :
  %2 = mx.solve %x, %x lower transposed : (!t, !t) -> !t
  // CHECK: mx.tensor_solve %arg0, %arg0 split 0 last [1, 0] :
  %3 = mx.tensor_solve %x, %x split 0 last [1, 0] : (!t, !t) -> !t
  // CHECK: mx.least_squares %arg0, %arg0 cutoff 5.000000e-01 :
  %4:4 = mx.least_squares %x, %x cutoff 0.5 : (!t, !t) -> (!t, !t, !t, !t)
  // CHECK: mx.matrix_rank %arg0, %arg0 :
  %5 = mx.matrix_rank %x, %x : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @sparse_and_fourier
func.func @sparse_and_fourier(%x: !t) {
  // CHECK: mx.stored %arg0 rows :
  %0 = mx.stored %x rows : (!t) -> !t
  // CHECK: mx.retain %arg0, %arg0 :
  %1 = mx.retain %x, %x : (!t, !t) -> !t
  // CHECK: mx.fourier %arg0 inverse :
  %2 = mx.fourier %x inverse : (!t) -> !t
  // CHECK: mx.count_sketch %arg0, %arg0, %arg0 size 8 :
  %3 = mx.count_sketch %x, %x, %x size 8 : (!t, !t, !t) -> !t
  return
}
