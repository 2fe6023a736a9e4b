// Networks repeat their layers, and LLVM's time goes by the number of distinct kernels.
#include "compiler/Passes.h"
#include "compiler/optimize/Equivalence.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_MERGEKERNELSPASS
#include "compiler/Passes.h.inc"

namespace {

struct MergeKernelsPass : impl::MergeKernelsPassBase<MergeKernelsPass> {
  void runOnOperation() override {
    // Kernels are compared with their names taken off.
    StringAttr anonymous = StringAttr::get(&getContext(), "kernel");
    DenseMap<Operation *, StringAttr, EquivalentOps> distinct;
    DenseMap<StringAttr, StringAttr> replacements;
    for (auto kernel : llvm::make_early_inc_range(getOperation().getOps<exec::KernelOp>())) {
      StringAttr name = kernel.getSymNameAttr();
      kernel.setSymNameAttr(anonymous);
      auto [first, isNew] = distinct.try_emplace(kernel, name);
      replacements[name] = first->second;
      if (!isNew)
        kernel.erase();
    }
    for (auto [kernel, name] : distinct)
      cast<exec::KernelOp>(kernel).setSymNameAttr(name);

    for (auto program : getOperation().getOps<exec::ProgramOp>())
      program.walk([&](exec::LaunchOp launch) {
        launch.setKernel(replacements.lookup(launch.getKernelAttr().getAttr()));
      });
  }
};

} // namespace
} // namespace remx
