// RUN: remx-opt %s | remx-opt | FileCheck %s

!t = !mx.unknown

// CHECK-LABEL: func @movement
func.func @movement(%x: !t) {
  // CHECK: mx.arrange move_before %arg0 from [2] to [0] :
  %0 = mx.arrange move_before %x from [2] to [0] : (!t) -> !t
  // CHECK: mx.roll %arg0 by -3 axis 1 :
  %1 = mx.roll %x by -3 axis 1 : (!t) -> !t
  // CHECK: mx.patches %arg0 kernel [3] stride [2] dilate [1] pad [0] onto [9] :
  %2 = mx.patches %x kernel [3] stride [2] dilate [1] pad [0] onto [9] : (!t) -> !t
  // CHECK: mx.diagonal extract_or_build %arg0 offset -1 axes 0, 1 :
  %3 = mx.diagonal extract_or_build %x offset -1 axes 0, 1 : (!t) -> !t
  // CHECK: mx.concat %arg0, %arg0 axis 1 horizontal :
  %4 = mx.concat %x, %x axis 1 horizontal : (!t, !t) -> !t
  // CHECK: mx.insert %arg0, %arg0, %arg0 axis 0 :
  %5 = mx.insert %x, %x, %x axis 0 : (!t, !t, !t) -> !t
  // CHECK: mx.pad symmetric %arg0 width [1, 2] value 0.000000e+00 numpy :
  %6 = mx.pad symmetric %x width [1, 2] value 0.000000e+00 numpy : (!t) -> !t
  return
}

// CHECK-LABEL: func @indexing
func.func @indexing(%x: !t) {
  // CHECK: mx.measure %arg0 :
  %0 = mx.measure %x : (!t) -> !t
  // CHECK: mx.take %arg0, %arg0 axis 0 wrap masks :
  %1 = mx.take %x, %x axis 0 wrap masks : (!t, !t) -> !t
  // CHECK: mx.mask_assign %arg0, %arg0, %arg0, %arg0 axis 1 :
  %2 = mx.mask_assign %x, %x, %x, %x axis 1 : (!t, !t, !t, !t) -> !t
  // CHECK: mx.coordinates nonzero %arg0 :
  %3 = mx.coordinates nonzero %x : (!t) -> !t
  // CHECK: mx.check %arg0, %arg0 message "too low" :
  %4 = mx.check %x, %x message "too low" : (!t, !t) -> !t
  return
}

// CHECK-LABEL: func @arithmetic
func.func @arithmetic(%x: !t) {
  // CHECK: mx.contract einsum %arg0, %arg0 as "ij,jk" :
  %0 = mx.contract einsum %x, %x as "ij,jk" : (!t, !t) -> !t
  // CHECK: mx.contract tensordot %arg0, %arg0 axes [-1] with [0] :
  %1 = mx.contract tensordot %x, %x axes [-1] with [0] : (!t, !t) -> !t
  // CHECK: mx.cross %arg0, %arg0 axis -1 :
  %2 = mx.cross %x, %x axis -1 : (!t, !t) -> !t
  // CHECK: mx.polyval %arg0, %arg0 :
  %3 = mx.polyval %x, %x : (!t, !t) -> !t
  // CHECK: mx.reduce variance %arg0 axes [1] numpy ddof 1 :
  %4 = mx.reduce variance %x axes [1] numpy ddof 1 : (!t) -> !t
  // CHECK: mx.average %arg0, %arg0 axes [0] :
  %5:2 = mx.average %x, %x axes [0] : (!t, !t) -> (!t, !t)
  // CHECK: mx.norm induced %arg0 order 1.000000e+00 axes [0, 1] keepdims :
  %6 = mx.norm induced %x order 1.000000e+00 axes [0, 1] keepdims : (!t) -> !t
  return
}

// CHECK-LABEL: func @statistics
func.func @statistics(%x: !t) {
  // CHECK: mx.cumsum %arg0 axis 0 :
  %0 = mx.cumsum %x axis 0 : (!t) -> !t
  // CHECK: mx.tally %arg0, %arg0, %arg0 :
  %1 = mx.tally %x, %x, %x : (!t, !t, !t) -> !t
  // CHECK: mx.search %arg0, %arg0 :
  %2 = mx.search %x, %x : (!t, !t) -> !t
  // CHECK: mx.percentile nearest %arg0, %arg0 axes [1] keepdims :
  %3 = mx.percentile nearest %x, %x axes [1] keepdims : (!t, !t) -> !t
  // CHECK: mx.unique %arg0 axis 0 :
  %4:4 = mx.unique %x axis 0 : (!t) -> (!t, !t, !t, !t)
  // CHECK: mx.hawkes %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0 :
  %both:2 = mx.hawkes %x, %x, %x, %x, %x, %x, %x, %x : (!t, !t, !t, !t, !t, !t, !t, !t) -> (!t, !t)
  // CHECK: mx.cast_like %arg0, %arg0 :
  %5 = mx.cast_like %x, %x : (!t, !t) -> !t
  return
}
