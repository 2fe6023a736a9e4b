// RUN: remx-opt %s -split-input-file -mx-infer-shapes -verify-diagnostics | FileCheck %s

// Two sizes and two ratios make three anchors, since only the first of each meets all the others.
!t = !mx.unknown
!map = tensor<1x8x?x?xf32, #nn.exprs<[1, 8, h, w]>>
// CHECK-LABEL: func @anchors
func.func @anchors(%x: !map) {
  // CHECK: mx.multibox_prior {{.*}} -> {{.*}}<[1, 3 * h * w, 4]>
  %y = mx.multibox_prior %x sizes [0.2, 0.4] ratios [1.0, 2.0] steps [-1.0, -1.0] offsets [0.5, 0.5]
      : (!map) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @missing_column(%x: tensor<100x5xf32>) {
  // expected-error @below {{reads column 5, but its input has shape (100, 5)}}
  %y = mx.box_nms %x {background = -1, boxColumn = 2, classColumn = -1, scoreColumn = 1,
                      threshold = 0.5, topk = -1, validScore = 0.0} : (tensor<100x5xf32>) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @too_few_channels(%x: tensor<1x35x8x8xf32>, %rois: tensor<3x5xf32>) {
  // expected-error @below {{cannot share the channels of shape (1, 35, 8, 8) between 9 groups of bins}}
  %y = mx.roi_pool mean %x, %rois size [3, 3] scale 1.0 groups [3, 3] samples 0 {channels = 4}
      : (tensor<1x35x8x8xf32>, tensor<3x5xf32>) -> !t
  return
}

// -----

// The 4 by 4 windows of 3 by 3 taps lie side by side.
!t = !mx.unknown
// CHECK-LABEL: func @deform
func.func @deform(%x: tensor<1x8x8x8xf32>, %offsets: tensor<1x36x4x4xf32>) {
  // CHECK: mx.deform {{.*}} -> tensor<1x8x12x12xf32>
  %y = mx.deform %x, %offsets kernel [3, 3] stride [2, 2] dilate [1, 1] pad [1, 1] groups 2
      : (tensor<1x8x8x8xf32>, tensor<1x36x4x4xf32>) -> !t
  return
}
