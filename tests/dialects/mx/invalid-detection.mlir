// RUN: remx-opt %s -split-input-file -verify-diagnostics

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs either a base or a shape}}
  %0 = mx.scatter %x, %x : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'shape' must hold 2 values of 1 or more}}
  %0 = mx.scatter %x, %x shape [4, 0] : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{all but the first positive}}
  %0 = mx.ravel %x shape [4, 0] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'step' must not hold 0}}
  %0 = mx.slice_assign %x, %x axis 0 step 0 : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{must name separate columns}}
  %0 = mx.box_nms %x {background = -1, boxColumn = 1, classColumn = 0, scoreColumn = 4,
      threshold = 0.5, topk = -1, validScore = 0.0} : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'variances' must hold 4 values}}
  %0 = mx.box_decode %x, %x scales [0.1] limit 0.0 : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'sizes' and 'ratios' must hold one or more}}
  // expected-error @below {{'steps' and 'offsets' must hold 2 values}}
  %0 = mx.multibox_prior %x sizes [] ratios [1.0] steps [0.1] offsets [0.5, 0.5] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'rpn_post_nms_top_n' must be positive}}
  // expected-error @below {{'feature_stride' must be positive}}
  // expected-error @below {{'scales' and 'ratios' must hold one or more}}
  %0:2 = mx.proposal %x, %x, %x {count = 0, minSize = 16, ratios = [1.0], scales = [], stride = 0,
      threshold = 0.5, topk = 6000} : (!t, !t, !t) -> (!t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'pooled_size' must hold 2 values}}
  // expected-error @below {{'group_size' must hold 2 values}}
  %0 = mx.roi_pool mean %x, %x size [7] scale 1.0 groups [0, 0] samples 0 : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{cannot form these groups of bins}}
  // expected-error @below {{takes offsets only if it is deformed}}
  %0 = mx.roi_pool sampled %x, %x, %x size [7, 7] scale 1.0 groups [2, 2] samples 0
      : (!t, !t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'sample_per_part' must be positive}}
  // expected-error @below {{'output_dim' must be positive}}
  // expected-error @below {{'part_size' must be positive}}
  %0 = mx.roi_pool deformed %x, %x size [7, 7] scale 1.0 groups [1, 1] samples 0 {channels = 0,
      parts = 0} : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'num_classes' must be positive}}
  // expected-error @below {{'mask_size' must hold 2 values}}
  %0:2 = mx.mask_target %x, %x, %x, %x classes 0 size [14] samples 2 : (!t, !t, !t, !t) -> (!t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'target_shape' must hold 2 values}}
  %0 = mx.grid %x size [0, 0] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'kernel' must hold 2 values}}
  %0 = mx.deform %x, %x kernel [3] stride [1] dilate [1] pad [0] groups 1 : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'dilate' must hold 2 values}}
  // expected-error @below {{'num_deformable_group' must be positive}}
  %0 = mx.deform %x, %x kernel [3, 3] stride [1, 1] dilate [0, 1] pad [0, 0] groups 0
      : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{'kernel_size' must be odd}}
  // expected-error @below {{'max_displacement' must not be negative}}
  // expected-error @below {{'stride1' must be positive}}
  // expected-error @below {{'stride2' must be positive}}
  %0 = mx.correlation %x, %x kernel 2 stride 0 reach -1 step 0 : (!t, !t) -> !t
  return
}
