// RUN: remx-opt --nn-observe-inputs=target=x86-64-v3 %s | FileCheck %s

// The deep layer's input gets two results: the extremes of its 512 channels, and their 64 values
// each. The layer with three inputs is too thin to quantise.
// CHECK: func @main({{.*}}) -> (tensor<64x512xf32>, tensor<2x512xf32> {nn.name = "deep"}, tensor<i64> {nn.name = "deep"})
// CHECK: nn.reduce max i2 = 0 to 64
// CHECK: nn.index(64)
func.func @main(%x: tensor<64x3xf32>) -> tensor<64x512xf32> {
  %v = nn.constant "v" : tensor<3x512xf32>
  %w = nn.constant "w" : tensor<512x512xf32>
  %y = nn.matmul %x, %v : (tensor<64x3xf32>, tensor<3x512xf32>) -> tensor<64x512xf32> loc("thin")
  %z = nn.matmul %y, %w : (tensor<64x512xf32>, tensor<512x512xf32>) -> tensor<64x512xf32> loc("deep")
  return %z : tensor<64x512xf32>
}
