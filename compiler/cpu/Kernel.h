// The function that an `exec.kernel` becomes, while a generator fills it in.
#pragma once

#include "compiler/Target.h"
#include "compiler/cpu/Lanes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Hints.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace remx::cpu {

/// What the host program needs to know to launch a kernel.
struct LaunchInfo {
  std::string algorithm;
  Expr items = 1;
  Expr cycles;
  int64_t scratchBytes = 0;
  /// The symbols that follow the addresses in the frame.
  std::vector<std::string> symbols;
};

class Kernel : public Emitter {
public:
  /// `function` has the type of `abi::Kernel`, and an empty entry block.
  Kernel(exec::KernelOp source, mlir::LLVM::LLVMFuncOp function);

  const Array &arrayOf(mlir::Value tensor) const { return arrays.at(tensor); }
  /// Room for `floats` in the thread's scratch memory, aligned for vectors.
  Array allocateScratch(int64_t floats);
  /// The address of at least `floats` zeros.
  mlir::Value zeros(int64_t floats);

  /// Makes the work items the positions of a box, `outer` by `inner`. Runs `body` for each outer
  /// position of which this call has a part, with that part's range on the inner axis.
  void forItems(llvm::ArrayRef<Expr> outer, const Expr &inner,
                llvm::function_ref<void(const Shape &, const Expr &first, const Expr &last)> body);

  const Target target;
  const nn::Hints typical;
  const mlir::Type f32;
  LaunchInfo launch;

private:
  mlir::Value frameWord(size_t position, mlir::Type type);

  mlir::LLVM::LLVMFuncOp function;
  llvm::DenseMap<mlir::Value, Array> arrays;
};

// The generators, each in the file of its name.
void generateLoopNest(Kernel &kernel, nn::ComputeOp compute);
void generateWinograd(Kernel &kernel, nn::ConvOp conv);
void generateDepthwise(Kernel &kernel, nn::ConvOp conv);
void generatePlanar(Kernel &kernel, nn::ConvOp conv);
void generateRecurrence(Kernel &kernel, nn::RecurrenceOp recurrence);
mlir::LogicalResult generateRoutine(Kernel &kernel, nn::RoutineOp routine);

} // namespace remx::cpu
