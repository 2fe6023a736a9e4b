// RUN: remx-opt %s -split-input-file -verify-diagnostics | remx-opt -split-input-file | FileCheck %s

!t = !mx.unknown
func.func @syntax(%x: !t) {
  // CHECK: mx.random normal %arg0, %arg0 last size [5] of f32 :
  %0 = mx.random normal %x, %x last size [5] of f32 : (!t, !t) -> !t
  // CHECK: mx.random_like bernoulli %arg0, %arg0 shared [1] :
  %1 = mx.random_like bernoulli %x, %x shared [1] : (!t, !t) -> !t
  // CHECK: mx.categorical %arg0 size [3] distinct numpy :
  %2:2 = mx.categorical %x size [3] distinct numpy : (!t) -> (!t, !t)
  // CHECK: mx.multinomial %arg0, %arg0 size [] :
  %3 = mx.multinomial %x, %x size [] : (!t, !t) -> !t
  // CHECK: mx.shuffle %arg0 :
  %4 = mx.shuffle %x : (!t) -> !t
  // CHECK: mx.unique_zipfian below 9 shape [2, 3] :
  %5:2 = mx.unique_zipfian below 9 shape [2, 3] : () -> (!t, !t)
  // CHECK: mx.density poisson %arg0, %arg0 log :
  %6 = mx.density poisson %x, %x log : (!t, !t) -> !t
  // CHECK: mx.random_window %arg0 size [4, 4] between [{{.*}}] trials 10 :
  %7 = mx.random_window %x size [4, 4] between [0.5, 1.0, 0.75, 1.25] trials 10 : (!t) -> !t
  // CHECK: mx.image_adjust hue %arg0, %arg0 :
  %8 = mx.image_adjust hue %x, %x : (!t, !t) -> !t
  // CHECK: mx.image_border mirror %arg0 width [1, 2, 3, 4] color [] :
  %9 = mx.image_border mirror %x width [1, 2, 3, 4] color [] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @+2 {{normal takes 2 parameters}}
  // expected-error @+1 {{attribute 'shape' must hold 1 value of 0 or more, not (-1)}}
  %0 = mx.random normal %x first size [-1] of f32 : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{does not take the distribution weibull}}
  %0 = mx.density weibull %x, %x : (!t, !t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f() {
  // expected-error @below {{cannot draw more distinct values than 'range_max'}}
  %0:2 = mx.unique_zipfian below 2 shape [2, 3] : () -> (!t, !t)
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{attributes 'xrange' and 'yrange' must be ranges between 0 and 1}}
  %0 = mx.random_window %x size [4, 4] between [0.0, 1.0, 0.5, 1.25] : (!t) -> !t
  return
}

// -----

!t = !mx.unknown
func.func @f(%x: !t) {
  // expected-error @below {{needs a width of 0 or more on each of four sides}}
  %0 = mx.image_border wrap %x width [1, -2, 3, 4] color [] : (!t) -> !t
  return
}
