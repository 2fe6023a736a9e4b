#include "compiler/Compile.h"

#include "compiler/Device.h"
#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/Pipeline.h"
#include "compiler/Target.h"
#include "compiler/cpu/Assemble.h"
#include "compiler/cpu/Native.h"
#include "compiler/cuda/Source.h"
#include "compiler/routines/Bitcode.h"
#include "dialects/mx/Ops.h"
#include "runtime/cuda/Nvrtc.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

using namespace mlir;

namespace remx {
namespace {

constexpr StringLiteral llvmStage = "llvm";
constexpr StringLiteral assemblyStage = "asm";
constexpr StringLiteral cudaStage = "cuda";
constexpr StringLiteral ptxStage = "ptx";

LogicalResult applyOptions(ModuleOp module, const CompileOptions &options) {
  for (const std::string &problem : {problemWithLibraries(options), problemWithPrecision(options)})
    if (!problem.empty())
      return emitError(module.getLoc(), problem);
  StringRef processor = options.target;
  if (processor == cudaTargetName) {
    module->setAttr(cudaAttrName, UnitAttr::get(module.getContext()));
    // The host program does little, so it is made for any processor like this one.
    processor = Target::of(module).architecture == "x86_64" ? "x86-64-v2" : "aarch64";
  }
  std::optional<Target> target = Target::parse(processor);
  if (!target)
    return emitError(module.getLoc())
           << "'" << options.target << "' is not a supported target; use host, cuda, x86-64-v2, "
           << "x86-64-v3, x86-64-v4, aarch64 or LLVM's name for such a CPU, with -windows after "
           << "an x86 one for that system";
  if (routines::bitcodeFor(target->architecture).empty())
    return emitError(module.getLoc()) << "this build cannot compile for " << target->architecture
                                      << "; add it to REMX_ARCHITECTURES in CMake";
  if (target->isForeign() && options.libraries == "onednn")
    return emitError(module.getLoc())
           << "a module for " << target->platform() << " cannot call oneDNN";
  Target::set(module, processor);
  setInputLimits(module, options.calibration.inputs);
  return Forcing::set(module, options.force);
}

/// Runs the pipeline up to and including the stage called `last`, or to its end.
LogicalResult runStages(ModuleOp module, const CompileOptions &options, StringRef last = {}) {
  if (failed(applyOptions(module, options)))
    return failure();
  StringRef activity;
  for (const Stage &stage : stages()) {
    if (options.progress && std::exchange(activity, stage.activity) != stage.activity)
      options.progress(stage.activity);
    PassManager passes(module.getContext());
    passes.enableVerifier(std::getenv("REMX_VERIFY_IR") != nullptr);
    stage.addPasses(passes, options);
    if (failed(passes.run(module)))
      return failure();
    if (stage.name == last)
      break;
  }
  return success();
}

} // namespace

std::string problemWithLibraries(const CompileOptions &options) {
  bool isCuda = options.target == cudaTargetName;
  if (!llvm::is_contained({"auto", "onednn", "nvidia", "none"}, options.libraries))
    return fmt::format("'{}' is not a choice of libraries; use auto, onednn, nvidia or none",
                       options.libraries);
  if (options.libraries == (isCuda ? "onednn" : "nvidia"))
    return isCuda ? "a module for cuda cannot call oneDNN"
                  : "only a module for cuda can call NVIDIA's libraries";
  return {};
}

std::string problemWithPrecision(const CompileOptions &options) {
  bool isCuda = options.target == cudaTargetName;
  std::array<StringRef, 5> choices{"f32", "strict", "f16", "bf16", isCuda ? "tf32" : "int8"};
  if (!llvm::is_contained(choices, options.precision))
    return fmt::format("precision '{}' is not supported for this target; use {}", options.precision,
                       llvm::join(choices, ", "));
  return {};
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<mx::MXDialect, nn::NNDialect, exec::ExecDialect, arith::ArithDialect,
                  cf::ControlFlowDialect, func::FuncDialect, LLVM::LLVMDialect, math::MathDialect,
                  scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
  cuda::registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

LogicalResult inferShapes(ModuleOp module) { return runStages(module, {}, stages().front().name); }

FailureOr<format::Contents> compile(ModuleOp module, const CompileOptions &options) {
  if (failed(runStages(module, options)))
    return failure();
  if (options.progress)
    options.progress("generating machine code");
  return cpu::assemble(module);
}

ArrayRef<StringLiteral> emitStages() {
  static const SmallVector<StringLiteral> names = [] {
    auto all = llvm::map_to_vector(stages(), [](const Stage &stage) { return stage.name; });
    all.append({llvmStage, assemblyStage, cudaStage, ptxStage});
    return all;
  }();
  return names;
}

FailureOr<std::string> emit(ModuleOp module, const CompileOptions &options, StringRef stage) {
  if (llvm::is_contained<StringRef>({"gpu", "emitc", cudaStage, ptxStage}, stage) &&
      options.target != cudaTargetName)
    return emitError(module.getLoc()) << "the stage '" << stage << "' needs the target cuda";
  if (stage == cudaStage || stage == ptxStage) {
    if (failed(runStages(module, options, "emitc")))
      return failure();
    FailureOr<std::string> source = cuda::printSource(module);
    return stage == cudaStage || failed(source) ? source : cuda::Nvrtc().compileToPtx(*source);
  }
  if (!llvm::is_contained(emitStages(), stage))
    return emitError(module.getLoc()) << "there is no stage '" << stage << "'";
  if (failed(runStages(module, options, stage)))
    return failure();
  if (stage == llvmStage || stage == assemblyStage)
    return cpu::printNative(module, stage == llvmStage ? cpu::Text::LlvmIr : cpu::Text::Assembly);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return text + "\n";
}

std::string describeTarget(StringRef name) {
  std::optional<Target> target = Target::parse(name);
  return target ? fmt::format("{} {} {} {} {} {}", target->platform(), target->cpu, target->level,
                              target->l2Bytes, target->byteDots, target->bf16Dots)
                : name.str();
}

} // namespace remx
