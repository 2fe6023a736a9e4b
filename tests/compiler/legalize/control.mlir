// RUN: remx-opt %s -split-input-file -mx-infer-shapes -mx-legalize -nn-simplify | FileCheck %s

// The body gets its own copy of the weight, so that it can be packed there. %scale is data, and is
// captured. The guard from inside the body is checked once, before the loop.
// CHECK-LABEL: func.func @main
// CHECK:       nn.require [{{.*}}], "needs inputs of one shape
// CHECK:       nn.loop @step rounds (t) sequences(%arg0) states(%arg1) captures(%arg2)
// CHECK:       func.func private @step(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2:
// CHECK-NEXT:  nn.constant "w"
func.func @main(%xs: tensor<?x4xf32, #nn.exprs<[t, 4]>>, %start: tensor<4xf32>,
                %scale: tensor<?xf32, #nn.exprs<[k]>>) -> !mx.unknown {
  %w = nn.constant "w" : tensor<4xf32>
  %rows, %last = mx.foreach(%xs) states(%start)
      : (tensor<?x4xf32, #nn.exprs<[t, 4]>>, tensor<4xf32>) -> (!mx.unknown, !mx.unknown) {
  ^bb0(%x: !mx.unknown, %state: !mx.unknown):
    %y = mx.binary mul %x, %scale : (!mx.unknown, tensor<?xf32, #nn.exprs<[k]>>) -> !mx.unknown
    %next = mx.binary add %state, %w : (!mx.unknown, tensor<4xf32>) -> !mx.unknown
    mx.yield %y, %next : !mx.unknown, !mx.unknown
  }
  return %rows : !mx.unknown
}

// -----

// The condition and the body take the same arguments.
// CHECK-LABEL: func.func @main
// CHECK:       nn.loop @step while @condition rounds (9) sequences() states(%arg0) captures()
// CHECK:       func.func private @step(%arg0: tensor<1xf32>) -> tensor<1xf32>
// CHECK:       nn.branch %{{.*}} then @then else @else captures(%arg0)
// CHECK:       func.func private @condition(%arg0: tensor<1xf32>) -> tensor<1xi64>
// CHECK:       func.func private @then
// CHECK:       nn.custom "missing"
func.func @main(%x: tensor<1xf32>) -> !mx.unknown {
  %last = mx.while(%x) limit 9 : (tensor<1xf32>) -> !mx.unknown {
  ^bb0(%state: !mx.unknown):
    mx.yield %state : !mx.unknown
  } do {
  ^bb0(%state: !mx.unknown):
    %next = mx.cond %state : (!mx.unknown) -> !mx.unknown {
      %y = nn.custom "missing"() ["gain"] = ["2"] : () -> tensor<1xf32>
      mx.yield %y : tensor<1xf32>
    } else {
      mx.yield %state : !mx.unknown
    }
    mx.yield %next : !mx.unknown
  }
  return %last : !mx.unknown
}
