#include "compiler/cuda/Source.h"

#include "compiler/Device.h"
#include "compiler/Passes.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/Cpp/CppEmitter.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_PRINTCUDAPASS
#include "compiler/Passes.h.inc"

namespace {

#include "compiler/cuda/DeviceCode.inc"

struct PrintCudaPass : impl::PrintCudaPassBase<PrintCudaPass> {
  void runOnOperation() override {
    FailureOr<std::string> source = cuda::printSource(getOperation());
    if (failed(source))
      return signalPassFailure();
    getOperation()->setAttr(cudaSourceAttrName, StringAttr::get(&getContext(), *source));
    for (auto functions : llvm::make_early_inc_range(getOperation().getOps<ModuleOp>()))
      functions.erase();
  }
};

} // namespace

void cuda::registerDialects(DialectRegistry &registry) {
  registry.insert<emitc::EmitCDialect, gpu::GPUDialect>();
}

FailureOr<std::string> cuda::printSource(ModuleOp module) {
  std::string kernels;
  llvm::raw_string_ostream stream(kernels);
  for (auto functions : module.getOps<ModuleOp>())
    for (Operation &function : *functions.getBody())
      if (failed(emitc::translateToCpp(&function, stream << '\n')))
        return failure();
  StringRef routines =
      StringRef(kernels).contains("routines::") ? rankingRoutines : StringLiteral("");
  return (prelude + routines + kernels).str();
}

} // namespace remx
