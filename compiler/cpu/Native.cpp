#include "compiler/cpu/Native.h"

#include "compiler/cpu/Host.h"
#include "compiler/cpu/Link.h"
#include "compiler/cpu/Machine.h"
#include "compiler/cpu/RoutineLibrary.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/Threading.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SplitModule.h"

#include <future>

using namespace mlir;

namespace remx::cpu {
namespace {

void setAttributes(llvm::Function &function, const Target &target) {
  function.setDSOLocal(true);
  function.addFnAttr(llvm::Attribute::NoUnwind);
  function.addFnAttr("no-builtins");
  setProcessor(function, target);
  if (function.getName() != entryName)
    return;
  // It runs each instruction once a call, and can be thousands of launches long.
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::NoInline);
  function.setSection(entrySection);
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

std::unique_ptr<llvm::Module> translate(ModuleOp source, llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      source, context, "remx", /*disableVerification=*/!std::getenv("REMX_VERIFY_IR"));
  if (!module)
    return nullptr;
  Target target = Target::of(source);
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

/// Takes the host program out of `part` if it is long. LLVM's usual register allocator is quadratic
/// in the length of a block full of calls, as an unrolled network's is, and its fast one is not.
std::unique_ptr<llvm::Module> extractLongHost(llvm::Module &part) {
  constexpr unsigned mostInstructions = 4000;
  llvm::Function *host = part.getFunction(entryName);
  if (!host || host->getInstructionCount() <= mostInstructions)
    return nullptr;
  llvm::ValueToValueMapTy clones;
  auto alone =
      llvm::CloneModule(part, clones, [&](const llvm::GlobalValue *x) { return x == host; });
  host->deleteBody();
  return alone;
}

/// Compiles `module` in parts, each on a thread of its own. A context serves one thread, so each
/// part moves to a new one as bitcode.
SmallVector<SmallString<0>> generateObjects(llvm::Module &module, const Target &target) {
  constexpr unsigned instructionsPerThread = 1000;
  unsigned threads = std::clamp(module.getInstructionCount() / instructionsPerThread, 1U,
                                llvm::hardware_concurrency().compute_thread_count());
  std::vector<std::future<SmallString<0>>> objects;
  auto start = [&](const llvm::Module &part, llvm::CodeGenOptLevel level) {
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    llvm::WriteBitcodeToFile(part, stream);
    objects.push_back(
        std::async(std::launch::async, [&target, level, bitcode = std::move(bitcode)] {
          llvm::LLVMContext context;
          auto copy = llvm::cantFail(llvm::parseBitcodeFile({bitcode, "part"}, context));
          return generateCode(*copy, target, llvm::CodeGenFileType::ObjectFile, level);
        }));
  };
  auto startPart = [&](std::unique_ptr<llvm::Module> part) {
    if (std::unique_ptr<llvm::Module> host = extractLongHost(*part))
      start(*host, llvm::CodeGenOptLevel::None);
    start(*part, llvm::CodeGenOptLevel::Default);
  };
  llvm::SplitModule(module, threads, startPart, /*PreserveLocals=*/false, /*RoundRobin=*/true);
  return llvm::map_to_vector(objects, [](auto &object) { return object.get(); });
}

} // namespace

FailureOr<std::vector<std::byte>> compileNative(ModuleOp source) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translate(source, context);
  if (!module)
    return failure();
  Target target = Target::of(source);
  SmallVector<ObjectFile> objects = generateObjects(*module, target);
  addRoutines(objects, target);
  llvm::Expected<std::vector<std::byte>> image = link(objects);
  if (!image)
    return emitError(source.getLoc(), "cannot link the generated code: ")
           << llvm::toString(image.takeError());
  return std::move(*image);
}

FailureOr<std::string> printNative(ModuleOp source, Text form) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translate(source, context);
  if (!module)
    return failure();
  Target target = Target::of(source);
  if (form == Text::Assembly)
    return std::string(generateCode(*module, target, llvm::CodeGenFileType::AssemblyFile));
  optimize(*module, *makeMachine(target));
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

} // namespace remx::cpu
