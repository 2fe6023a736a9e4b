// RUN: remx-opt %s -exec-to-gpu | FileCheck %s --check-prefix=GPU
// RUN: remx-opt %s -exec-to-gpu -gpu-to-emitc | FileCheck %s --check-prefix=EMITC
// RUN: remx-opt %s -exec-to-gpu -gpu-to-emitc -emitc-to-cuda | FileCheck %s --check-prefix=CUDA

// 2,048 elements in packs of four take two blocks of 256 threads.
// GPU: exec.kernel @negate {{.*}}algorithm = "threads", blocks = #nn.expr<2>
// A warp sums each of 16 rows, and a block has 8 warps.
// GPU: exec.kernel @sum {{.*}}algorithm = "warps", blocks = #nn.expr<2>

// GPU: gpu.func @negate
// GPU: arith.negf {{.*}} : vector<4xf32>
// EMITC: emitc.func @negate
// EMITC: call_opaque "loadPack"
// EMITC-COUNT-4: unary_minus
// EMITC: call_opaque "storePack"
// CUDA: remx.cuda_source = {{.*}}__global__ __launch_bounds__(256) void negate(Pointer v1, Pointer v2)
// CUDA-NOT: emitc.func
exec.kernel @negate strides [#nn.exprs<[128, 1]>, #nn.exprs<[128, 1]>] {
^bb0(%x: tensor<16x128xf32>):
  %y = nn.compute : tensor<16x128xf32> {
    %0 = nn.read %x[i0, i1] : tensor<16x128xf32>
    %1 = arith.negf %0 : f32
    nn.yield %1 : f32
  }
  exec.return %y : tensor<16x128xf32>
}

// GPU: gpu.func @sum
// GPU-COUNT-5: gpu.shuffle xor
exec.kernel @sum strides [#nn.exprs<[128, 1]>, #nn.exprs<[1]>] {
^bb0(%x: tensor<16x128xf32>):
  %y = nn.compute : tensor<16xf32> {
    %total = nn.reduce add i1 = 0 to 128 : f32 {
      %0 = nn.read %x[i0, i1] : tensor<16x128xf32>
      nn.yield %0 : f32
    }
    nn.yield %total : f32
  }
  exec.return %y : tensor<16xf32>
}
