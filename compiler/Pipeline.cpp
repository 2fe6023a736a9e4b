#include "compiler/Pipeline.h"

#include "compiler/Device.h"
#include "compiler/Passes.h"
#include "runtime/format/Fence.h"

using namespace mlir;

namespace remx {
namespace {

bool isCuda(const CompileOptions &options) { return options.target == cudaTargetName; }

void inferShapes(OpPassManager &passes, const CompileOptions &) {
  passes.addNestedPass<func::FuncOp>(createInferShapesPass());
}

void legalize(OpPassManager &passes, const CompileOptions &) {
  passes.addNestedPass<func::FuncOp>(createKeepSparsePass());
  passes.addPass(createLegalizePass());
  passes.addNestedPass<func::FuncOp>(createSimplifyPass());
}

void fold(OpPassManager &passes, const CompileOptions &options) {
  bool strict = options.precision == "strict";
  OpPassManager &program = passes.nest<func::FuncOp>();
  program.addPass(createFoldNormsPass());
  program.addPass(createSubsamplePass());
  if (!strict)
    program.addPass(createCommutePoolingPass());
  if (options.calibration.step == Calibration::Step::Observe)
    program.addPass(createObserveInputsPass({options.calibration.target}));
  else if (options.precision == "int8")
    program.addPass(createQuantizePass({options.calibration.step == Calibration::Step::Trial}));
  program.addPass(createMergeSiblingsPass());
  if (isCuda(options))
    program.addPass(createSelectTilesPass({options.precision, options.libraries == "nvidia"}));
  else if (options.libraries != "onednn")
    program.addPass(createSplitDepthPass());
  program.addPass(createSelectAlgorithmsPass({options.libraries, strict, options.precision}));
  program.addPass(createSimplifyPass());
  passes.addPass(createFoldConstantsPass());
}

void fuse(OpPassManager &passes, const CompileOptions &) {
  OpPassManager &program = passes.nest<func::FuncOp>();
  program.addPass(createDistributePass());
  program.addPass(createFusePass());
  program.addPass(createSimplifyPass());
  program.addPass(createFuseEpiloguesPass());
  program.addPass(createAssignLayoutsPass());
}

void schedule(OpPassManager &passes, const CompileOptions &options) {
  if (!isCuda(options))
    passes.addNestedPass<func::FuncOp>(createFormChainsPass());
  passes.addPass(createOutlinePass());
  passes.addPass(createMergeKernelsPass());
  // Guard pages need every buffer to be an allocation of its own.
  if (format::requestedFence() == format::Fence::None)
    passes.addNestedPass<exec::ProgramOp>(createPlanArenaPass());
}

void generateGpu(OpPassManager &passes, const CompileOptions &options) {
  if (isCuda(options))
    passes.addPass(createGenerateGpuPass());
}

void lowerGpu(OpPassManager &passes, const CompileOptions &options) {
  if (isCuda(options))
    passes.addPass(createLowerToEmitCPass());
}

void generate(OpPassManager &passes, const CompileOptions &options) {
  if (isCuda(options))
    passes.addPass(createPrintCudaPass());
  passes.addPass(createGenerateCpuPass());
}

void lower(OpPassManager &passes, const CompileOptions &) {
  passes.addPass(createLowerToLlvmPass());
}

constexpr std::array<Stage, 9> pipeline{{
    {"mx", "inferring shapes", inferShapes},
    {"nn", "legalising operators", legalize},
    {"folded", "folding and packing weights", fold},
    {"fused", "fusing operators", fuse},
    {"exec", "planning memory", schedule},
    {"gpu", "generating kernels", generateGpu},
    {"emitc", "generating kernels", lowerGpu},
    {"vector", "generating kernels", generate},
    {"llvm-dialect", "lowering kernels", lower},
}};

} // namespace

ArrayRef<Stage> stages() { return pipeline; }

ArrayRef<Stage> stagesAfterFolding() {
  return stages().drop_until([](const Stage &stage) { return stage.addPasses == fuse; });
}

} // namespace remx
