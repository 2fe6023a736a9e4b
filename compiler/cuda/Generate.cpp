// Hands each kernel to the generator for its op.
#include "compiler/Passes.h"
#include "compiler/cuda/Kernel.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_GENERATEGPUPASS
#include "compiler/Passes.h.inc"

namespace {

/// Whether it suits a pack. The runtime sees to that for the blocks that it hands out.
bool isAligned(Value address) {
  constexpr int64_t packBytes = 16;
  return llvm::TypeSwitch<Operation *, bool>(address.getDefiningOp())
      .Case([](exec::OffsetOp op) {
        return op.getBase().getDefiningOp<exec::ArenaOp>() ||
               (isAligned(op.getBase()) && nn::exactDiv(op.getBytes(), packBytes));
      })
      .Case([](exec::SelectOp op) { return isAligned(op.getFirst()) && isAligned(op.getSecond()); })
      .Default(true);
}

struct GenerateGpuPass : impl::GenerateGpuPassBase<GenerateGpuPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<gpu::GPUDialect, LLVM::LLVMDialect, scf::SCFDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    auto builder =
        ImplicitLocOpBuilder::atBlockEnd(getOperation().getLoc(), getOperation().getBody());
    auto functions = builder.create<gpu::GPUModuleOp>("kernels");
    builder.setInsertionPointToStart(functions.getBody());
    builder.create<LLVM::GlobalOp>(LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
                                   /*isConstant=*/false, LLVM::Linkage::External,
                                   cuda::sharedMemoryName, Attribute());

    llvm::StringMap<SmallVector<size_t>> unaligned;
    getOperation().walk([&](exec::LaunchOp launch) {
      for (auto [position, address] : llvm::enumerate(launch.getAddresses()))
        if (!isAligned(address))
          unaligned[launch.getKernel()].push_back(position);
    });

    for (auto source : getOperation().getOps<exec::KernelOp>()) {
      Operation *op = &source.getBody()->front();
      if (auto routine = dyn_cast<nn::RoutineOp>(op); routine && !cuda::runsOnDevice(routine))
        continue;
      cuda::Kernel kernel(source, functions, unaligned[source.getSymName()]);
      llvm::TypeSwitch<Operation *>(op)
          .Case([&](nn::ComputeOp compute) { cuda::generateLoopNest(kernel, compute); })
          .Case([&](nn::RoutineOp routine) { cuda::generateRoutine(kernel, routine); })
          .Case<nn::ConvOp, nn::MatmulOp>(
              [&](auto product) { cuda::generateProduct(kernel, product); })
          .Default([&](Operation *) {
            op->emitOpError("is not an op that the CUDA back end generates");
            signalPassFailure();
          });
      kernel.finish();
      kernel.launch.attachTo(source);
    }
  }
};

} // namespace
} // namespace remx
