// The function that an `exec.kernel` becomes, while a generator fills it in.
#pragma once

#include "compiler/Target.h"
#include "compiler/codegen/Element.h"
#include "compiler/codegen/Epilogue.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace remx::cpu {

using namespace codegen;

/// How the work items of a chain's stage cover one image. It is cut into strips of `rows`, and each
/// strip into `units`. An item is the next `unitsPerItem` of those, or at the end the last so many.
struct Strips {
  int64_t rows = 1;
  Expr units = 1;
  int64_t unitsPerItem = 1;
};

/// What the host program needs to know to launch a kernel.
struct LaunchInfo {
  std::string algorithm;
  Expr items = 1;
  Expr cycles;
  /// Of one thread, or on a GPU, of one block.
  Expr scratchBytes;
  Strips strips;
  /// The symbols that follow the addresses in the frame.
  std::vector<std::string> symbols;
  /// The tensors that the addresses are of.
  mlir::FunctionType signature;
  /// On a GPU, where the items are blocks: the size of one. Zero for a kernel on the CPU.
  int64_t blockThreads = 0;
};

class Kernel : public TensorEmitter {
public:
  /// Adds a function with the type of `abi::Kernel` before `source`, and starts on its body.
  Kernel(exec::KernelOp source, const llvm::Twine &name, const Layouts &layouts,
         bool inChain = false);

  /// Room for `floats` in the thread's scratch memory, aligned for vectors.
  Array allocateScratch(const Expr &floats);
  mlir::Value scratch();
  /// The address of at least `floats` zeros.
  mlir::Value zeros(int64_t floats);

  /// Makes the work items the positions of a box, `outer` by `inner`. Runs `body` for each outer
  /// position of which this call has a part, with that part's range on the inner axis.
  void forItems(llvm::ArrayRef<Expr> outer, const Expr &inner,
                llvm::function_ref<void(const Shape &, const Expr &first, const Expr &last)> body);

  mlir::LLVM::LLVMFuncOp function;
  /// A stage of a chain numbers its items image by image, and says how in `launch.strips`.
  const bool inChain;
  const Target target;
  LaunchInfo launch;

private:
  mlir::Value frameWord(size_t position, mlir::Type type);

  Kernel(exec::KernelOp source, mlir::LLVM::LLVMFuncOp function, const Layouts &layouts,
         bool inChain);
};

/// Fills in the body for the one op, or the product with its neighbours, that starts at `first`.
mlir::LogicalResult generateStage(Kernel &kernel, mlir::Operation *first);

// The generators, each in the file of its name.
mlir::LogicalResult generateChain(Kernel &kernel, exec::KernelOp source);
void generateLoopNest(Kernel &kernel, nn::ComputeOp compute);
void generateWinograd(Kernel &kernel, nn::ConvOp conv);
void generateDepthwise(Kernel &kernel, nn::ConvOp conv);
void generatePlanar(Kernel &kernel, nn::ConvOp conv);
void generateRecurrence(Kernel &kernel, nn::RecurrenceOp recurrence);
mlir::LogicalResult generateRoutine(Kernel &kernel, nn::RoutineOp routine);

} // namespace remx::cpu
