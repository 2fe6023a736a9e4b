#include "compiler/Target.h"

#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <unistd.h>

using namespace mlir;

namespace remx {
namespace {

constexpr StringLiteral targetAttrName = "remx.target";
constexpr StringLiteral extensionsAttrName = "remx.extensions";

struct Level {
  const char *name;
  std::vector<std::string> addedFeatures;
  int64_t lanes, registers, l2Kilobytes;
};

llvm::StringMap<bool> featuresOf(StringRef cpu) {
  SmallVector<StringRef> names;
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) != llvm::X86::CK_None)
    llvm::X86::getFeaturesForCPU(cpu, names);
  llvm::StringMap<bool> features;
  for (StringRef name : names) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, features);
  }
  return features;
}

/// Every core gets the instructions of Armv8.0. A name adds only the dot product of bytes, and
/// steers LLVM's scheduling.
std::optional<Target> parseArm(StringRef name) {
  std::optional<llvm::AArch64::CpuInfo> core = llvm::AArch64::parseCpu(name);
  if (name != "aarch64" && (name == "generic" || !core))
    return std::nullopt;
  bool hasDots = core && core->getImpliedExtensions().test(llvm::AArch64::AEK_DOTPROD);
  return Target{.architecture = "aarch64",
                .cpu = name == "aarch64" ? "generic" : name.str(),
                .level = "generic",
                .features = {"neon"},
                .lanes = 4,
                .registers = 32,
                .l2Bytes = 512 << 10,
                .byteDots = hasDots ? "dotprod" : "",
                .unroll = 4};
}

void findDots(Target &target, const llvm::StringMap<bool> &available) {
  auto ifAvailable = [&](const char *name) { return available.lookup(name) ? name : ""; };
  if (target.lanes > 4)
    target.byteDots = ifAvailable(target.lanes == 16 ? "avx512vnni" : "avxvnni");
  if (target.lanes == 16)
    target.bf16Dots = ifAvailable("avx512bf16");
  // Without VNNI each sum takes an addition too. The first Zens have one integer multiplier.
  if (target.spareAdders || !target.byteDots.empty())
    target.shortDotsPerCycle = 2;
  else if (!target.cpu.starts_with("znver"))
    target.shortDotsPerCycle = 1.5;
}

std::optional<Target> parseX86(StringRef name) {
  static const std::array<Level, 3> levels{{
      {"x86-64-v2", {"sse4.2", "popcnt"}, 4, 16, 256},
      {"x86-64-v3", {"avx", "avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe"}, 8, 16, 512},
      {"x86-64-v4", {"avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd"}, 16, 32, 1024},
  }};
  static const llvm::StringMap<bool> hostFeatures = llvm::sys::getHostCPUFeatures();
  static const std::string hostCpu = llvm::sys::getHostCPUName().str();
  static const int64_t hostL2Bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);

  bool host = name == "host";
  llvm::StringMap<bool> available = host ? hostFeatures : featuresOf(name);
  Target target{.architecture = "x86_64", .cpu = host ? hostCpu : name.str()};
  if (target.cpu.starts_with("znver") && target.cpu > "znver2") {
    target.spareAdders = true;
    target.prefetchLocality = 3;
  }
  for (const Level &level : levels) {
    if (!llvm::all_of(level.addedFeatures, [&](StringRef x) { return available.lookup(x); }))
      break;
    llvm::append_range(target.features, level.addedFeatures);
    target.level = level.name;
    target.lanes = level.lanes;
    target.registers = level.registers;
    target.l2Bytes = host && hostL2Bytes > 0 ? hostL2Bytes : level.l2Kilobytes * 1024;
  }
  findDots(target, available);
  return target.level.empty() ? std::nullopt : std::optional(target);
}

} // namespace

bool Target::isForeign() const {
  static const llvm::Triple own(llvm::sys::getProcessTriple());
  return own.getArchName() != platform();
}

std::optional<Target> Target::parse(StringRef name) {
  if (name.consume_back("-windows")) {
    std::optional<Target> target = parseX86(name);
    if (target)
      target->windows = true;
    return target;
  }
  if (name == "host" && llvm::Triple(llvm::sys::getProcessTriple()).isAArch64())
    return parseArm(llvm::sys::getHostCPUName()).value_or(*parseArm("aarch64"));
  std::optional<Target> arm = parseArm(name);
  return arm ? arm : parseX86(name);
}

Target Target::of(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto name = module->getAttrOfType<StringAttr>(targetAttrName);
  std::optional<Target> target = parse(name ? name.getValue() : "host");
  if (!target)
    llvm::reportFatalUsageError("the module's remx.target names no supported CPU");
  if (auto used = module->getAttrOfType<DictionaryAttr>(extensionsAttrName))
    for (NamedAttribute extension : used)
      target->extensions.push_back(extension.getName().str());
  return *target;
}

void Target::useExtension(ModuleOp module, StringRef name) {
  NamedAttrList used(module->getAttrOfType<DictionaryAttr>(extensionsAttrName));
  used.set(name, UnitAttr::get(module.getContext()));
  module->setAttr(extensionsAttrName, used.getDictionary(module.getContext()));
}

void Target::set(ModuleOp module, StringRef name) {
  module->setAttr(targetAttrName, StringAttr::get(module.getContext(), name));
}

} // namespace remx
