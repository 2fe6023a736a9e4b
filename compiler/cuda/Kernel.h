// The GPU function that an `exec.kernel` becomes, while a generator fills it in.
#pragma once

#include "compiler/Device.h"
#include "compiler/codegen/Element.h"
#include "compiler/cuda/Tile.h"

namespace remx::cuda {

using namespace codegen;

/// The global that stands for a block's shared memory.
constexpr llvm::StringLiteral sharedMemoryName = "shared";
/// Marks a loop to be unrolled.
constexpr llvm::StringLiteral unrollAttrName = "remx.unroll";

class Kernel : public TensorEmitter {
public:
  /// Adds a function to the GPU module `parent`, and starts on its body. It takes the address of
  /// each tensor, then each symbol. Only the addresses at `unaligned` may be unfit for a pack.
  Kernel(exec::KernelOp source, mlir::Operation *parent, llvm::ArrayRef<size_t> unaligned);
  void finish();

  /// Lays out the grid, and defines `block` and `thread`.
  void setGrid(const Expr &blocks, int64_t threads = blockThreads);
  /// A kernel may start while the one before it runs, so every thread must pass this before it
  /// touches a tensor.
  void awaitEarlierKernels();
  /// The indices of element number `position` of a box, as variables.
  Shape place(const Expr &position, llvm::ArrayRef<Expr> box);

  /// The first `count` elements of the block's shared memory, which every caller gets.
  Array shared(mlir::Type element, int64_t count);
  void barrier();
  /// Gives each thread of a warp, or of the block, the combination of all their values.
  mlir::Value combineInWarp(mlir::Value value, Combine combine);
  mlir::Value combineInBlock(mlir::Value value, Combine combine);

  Expr block, thread;
  DeviceLaunch launch;

private:
  Kernel(exec::KernelOp source, mlir::Block *entry);

  mlir::Block *entry;
};

// The generators, each in the file of its name.
void generateLoopNest(Kernel &kernel, nn::ComputeOp compute);
void generateProduct(Kernel &kernel, nn::ConvOp conv);
void generateProduct(Kernel &kernel, nn::MatmulOp matmul);
/// Whether a routine has a form for the GPU. The others run on the host.
bool runsOnDevice(nn::RoutineOp routine);
void generateRoutine(Kernel &kernel, nn::RoutineOp routine);

} // namespace remx::cuda
