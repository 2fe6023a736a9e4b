#include "compiler/cpu/Native.h"

#include "compiler/cpu/Host.h"
#include "compiler/cpu/Link.h"
#include "compiler/cpu/Machine.h"
#include "compiler/cpu/Partition.h"
#include "compiler/cpu/RoutineLibrary.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;

namespace remx::cpu {
namespace {

/// Size predicts compile time only roughly, so spare parts even out the threads.
constexpr int64_t partsPerThread = 2;

void setAttributes(llvm::Function &function, const Target &target) {
  function.setDSOLocal(true);
  function.addFnAttr(llvm::Attribute::NoUnwind);
  function.addFnAttr("no-builtins");
  setProcessor(function, target);
  if (!target.extensions.empty())
    function.addFnAttr("target-features", "+" + llvm::join(target.extensions, ",+"));
  if (function.getName() != entryName)
    return;
  // It runs each instruction once a call, and can be thousands of launches long.
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::NoInline);
  function.setSection(entrySection);
}

/// For all that the runtime calls, and all calls of it. Routines keep the convention of Linux.
void adoptCallingConvention(ModuleOp module, const Target &target) {
  if (!target.windows)
    return;
  SymbolTable symbols(module);
  module.walk([&](LLVM::CallOp call) {
    std::optional<StringRef> callee = call.getCallee();
    if (!callee || !symbols.lookup<LLVM::LLVMFuncOp>(*callee).isExternal())
      call.setCConv(LLVM::CConv::Win64);
  });
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal())
      function.setCConv(LLVM::CConv::Win64);
}

/// The generators have tiled, vectorised and hoisted already, so this only tidies up.
void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  runPasses(module, machine, [](llvm::PassBuilder &builder) {
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(
        passes, "function(early-cse,simplifycfg,loop(loop-rotate),instsimplify,simplifycfg)"));
    return passes;
  });
}

std::unique_ptr<llvm::Module> translate(ModuleOp source, const Target &target,
                                        llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      source, context, "remx", /*disableVerification=*/!std::getenv("REMX_VERIFY_IR"));
  if (!module)
    return nullptr;
  std::unique_ptr<llvm::TargetMachine> machine = makeMachine(target);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : *module)
    if (!function.isDeclaration())
      setAttributes(function, target);
  return module;
}

SmallString<0> generateCode(llvm::Module &module, const Target &target, llvm::CodeGenFileType type,
                            llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default) {
  std::unique_ptr<llvm::TargetMachine> machine = makeMachine(target);
  machine->setOptLevel(level);
  optimize(module, *machine);
  // These take two fifths of LLVM's time. On x86-64 they gain nothing: the generators' addresses
  // fit its addressing modes as they are, and its processors reorder instructions themselves.
  SmallVector<StringRef> skipped{"Post RA top-down list latency scheduler"};
  if (target.architecture == "x86_64")
    skipped.append({"Loop Strength Reduction", "Canonicalize Freeze Instructions in Loops"});
  return emitFile(module, *machine, type, skipped);
}

/// Compiles each part on a thread, while the next is translated.
FailureOr<SmallVector<ObjectFile>> generateObjects(ModuleOp source, const Target &target) {
  llvm::StdThreadPool threads;
  std::vector<Part> parts = partition(source, threads.getMaxConcurrency() * partsPerThread);
  SmallVector<std::shared_future<ObjectFile>> objects;
  for (Part &part : parts) {
    auto context = std::make_shared<llvm::LLVMContext>();
    // The context owns it from here on.
    llvm::Module *module = translate(*part.module, target, *context).release();
    if (!module)
      return failure();
    // The usual register allocator is quadratic in the length of a block full of calls.
    auto level = source->hasAttr(runsOnceAttrName) || part.isLongHost
                     ? llvm::CodeGenOptLevel::None
                     : llvm::CodeGenOptLevel::Default;
    objects.push_back(threads.async([&target, context, module, level]() mutable {
      auto owner = std::move(context);
      return generateCode(*module, target, llvm::CodeGenFileType::ObjectFile, level);
    }));
  }
  parts.clear();
  return SmallVector<ObjectFile>(llvm::map_range(objects, [](auto &x) { return x.get(); }));
}

} // namespace

FailureOr<std::vector<std::byte>> compileNative(ModuleOp source) {
  Target target = Target::of(source);
  adoptCallingConvention(source, target);
  FailureOr<SmallVector<ObjectFile>> objects = generateObjects(source, target);
  if (failed(objects))
    return failure();
  addRoutines(*objects, target);
  llvm::Expected<std::vector<std::byte>> image = link(*objects);
  if (!image)
    return emitError(source.getLoc(), "cannot link the generated code: ")
           << llvm::toString(image.takeError());
  return std::move(*image);
}

FailureOr<std::string> printNative(ModuleOp source, Text form) {
  llvm::LLVMContext context;
  Target target = Target::of(source);
  adoptCallingConvention(source, target);
  std::unique_ptr<llvm::Module> module = translate(source, target, context);
  if (!module)
    return failure();
  if (form == Text::Assembly)
    return std::string(generateCode(*module, target, llvm::CodeGenFileType::AssemblyFile));
  optimize(*module, *makeMachine(target));
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

} // namespace remx::cpu
