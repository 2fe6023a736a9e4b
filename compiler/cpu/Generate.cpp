// Hands each kernel to the generator for its op and algorithm.
#include "compiler/Device.h"
#include "compiler/Passes.h"
#include "compiler/cpu/Host.h"
#include "compiler/cpu/Product.h"
#include "compiler/schedule/Stages.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_GENERATECPUPASS
#include "compiler/Passes.h.inc"

namespace {

bool isTiled(auto product) {
  return product && (product.getAlgorithm() == nn::Algorithm::Direct || product.isStaged());
}

void generateProduct(cpu::Kernel &kernel, const cpu::Product &product) {
  if (product.depthScales)
    cpu::generatePairedProduct(kernel, product);
  else if (product.isStaged)
    cpu::generateDots(kernel, product);
  else if (product.tile.skipsZeros)
    cpu::generateSkipping(kernel, product);
  else
    cpu::generateDirect(kernel, product);
}

} // namespace

LogicalResult cpu::generateStage(Kernel &kernel, Operation *first) {
  Operation *op = ChainStage::startingAt(first).main();
  auto conv = dyn_cast<nn::ConvOp>(op);
  auto matmul = dyn_cast<nn::MatmulOp>(op);
  if (auto compute = dyn_cast<nn::ComputeOp>(op))
    cpu::generateLoopNest(kernel, compute);
  else if (isTiled(conv))
    generateProduct(kernel, cpu::Product(kernel, conv));
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Winograd)
    cpu::generateWinograd(kernel, conv);
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Depthwise)
    cpu::generateDepthwise(kernel, conv);
  else if (conv && conv.getAlgorithm() == nn::Algorithm::Planar)
    cpu::generatePlanar(kernel, conv);
  else if (isTiled(matmul))
    generateProduct(kernel, cpu::Product(kernel, matmul));
  else if (auto recurrence = dyn_cast<nn::RecurrenceOp>(op))
    cpu::generateRecurrence(kernel, recurrence);
  else if (auto routine = dyn_cast<nn::RoutineOp>(op))
    return cpu::generateRoutine(kernel, routine);
  else
    return op->emitOpError("has no algorithm that the CPU back end generates");
  return success();
}

namespace {

struct GenerateCpuPass : impl::GenerateCpuPassBase<GenerateCpuPass> {
  void runOnOperation() override {
    llvm::StringMap<cpu::LaunchInfo> launches;
    auto sources = llvm::to_vector(getOperation().getOps<exec::KernelOp>());
    for (exec::KernelOp source : sources) {
      if (std::optional<DeviceLaunch> launch = DeviceLaunch::of(source)) {
        launches[source.getSymName()] = {.algorithm = launch->algorithm,
                                         .items = launch->blocks,
                                         .scratchBytes = launch->sharedBytes,
                                         .symbols = launch->symbols,
                                         .blockThreads = launch->threads};
        source.erase();
        continue;
      }
      cpu::Kernel kernel(source, source.getSymName(), codegen::layoutsOf(source));
      kernel.launch.signature =
          FunctionType::get(&getContext(), source.getBody()->getArgumentTypes(),
                            source.getBody()->getTerminator()->getOperandTypes());
      Operation *first = &source.getBody()->front();
      bool isChain = isChained(ChainStage::startingAt(first).result());
      if (failed(isChain ? cpu::generateChain(kernel, source) : cpu::generateStage(kernel, first)))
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
