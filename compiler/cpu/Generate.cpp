// Hands each kernel to the generator for its op and algorithm.
#include "compiler/Passes.h"
#include "compiler/cpu/Host.h"
#include "compiler/cpu/Product.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_GENERATECPUPASS
#include "compiler/Passes.h.inc"

namespace {

void generateProduct(cpu::Kernel &kernel, const cpu::Product &product) {
  if (product.depthScales)
    cpu::generateStaged(kernel, product);
  else
    cpu::generateDirect(kernel, product);
}

LogicalResult generateBody(cpu::Kernel &kernel, Operation *op) {
  if (auto prologue = dyn_cast<nn::ComputeOp>(op); prologue && prologue.getFused())
    op = op->getNextNode();
  auto conv = dyn_cast<nn::ConvOp>(op);
  auto matmul = dyn_cast<nn::MatmulOp>(op);
  if (auto compute = dyn_cast<nn::ComputeOp>(op))
    cpu::generateLoopNest(kernel, compute);
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Direct)
    generateProduct(kernel, cpu::Product(kernel, conv));
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Winograd)
    cpu::generateWinograd(kernel, conv);
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Depthwise)
    cpu::generateDepthwise(kernel, conv);
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Planar)
    cpu::generatePlanar(kernel, conv);
  else if (matmul && matmul.getAlgorithm() == nn::Algorithm::Direct)
    generateProduct(kernel, cpu::Product(kernel, matmul));
  else if (auto recurrence = dyn_cast<nn::RecurrenceOp>(op))
    cpu::generateRecurrence(kernel, recurrence);
  else if (auto routine = dyn_cast<nn::RoutineOp>(op))
    return cpu::generateRoutine(kernel, routine);
  else
    return op->emitOpError("has no algorithm that the CPU back end generates");
  return success();
}

struct GenerateCpuPass : impl::GenerateCpuPassBase<GenerateCpuPass> {
  void runOnOperation() override {
    OpBuilder builder(&getContext());
    Type pointer = LLVM::LLVMPointerType::get(&getContext());
    auto kernelType =
        LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(&getContext()),
                                    {pointer, builder.getI64Type(), builder.getI64Type(), pointer});

    llvm::StringMap<cpu::LaunchInfo> launches;
    for (auto source : llvm::make_early_inc_range(getOperation().getOps<exec::KernelOp>())) {
      builder.setInsertionPoint(source);
      auto function = builder.create<LLVM::LLVMFuncOp>(builder.getUnknownLoc(), source.getSymName(),
                                                       kernelType, LLVM::Linkage::Internal);
      function.addEntryBlock(builder);
      cpu::Kernel kernel(source, function);
      if (failed(generateBody(kernel, &source.getBody()->front())))
        return signalPassFailure();
      kernel.builder.create<LLVM::ReturnOp>(ValueRange());
      launches[source.getSymName()] = kernel.launch;
      source.erase();
    }
    for (auto program : llvm::make_early_inc_range(getOperation().getOps<exec::ProgramOp>())) {
      cpu::generateHost(program, launches);
      program.erase();
    }
  }
};

} // namespace
} // namespace remx
