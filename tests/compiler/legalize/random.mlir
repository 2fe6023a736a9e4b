// RUN: remx-opt %s -mx-infer-shapes -mx-legalize -nn-simplify -nn-fold-constants | FileCheck %s

!t = !mx.unknown

// Equal nodes with constant parameters each keep a key of their own. An unused one goes.
// CHECK-LABEL: @equal_nodes
// CHECK-COUNT-2: nn.iterative poisson
// CHECK-NOT: nn.seed
// CHECK: return
func.func @equal_nodes() -> (!t, !t) {
  %mean = mx.fill 3.0 shape [] of f64 : () -> !t
  %a = mx.random poisson %mean all size [4] of f32 : (!t) -> !t
  %b = mx.random poisson %mean all size [4] of f32 : (!t) -> !t
  %c = mx.random poisson %mean all size [4] of f32 : (!t) -> !t
  return %a, %b : !t, !t
}
