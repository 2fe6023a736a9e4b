#include "compiler/cpu/Partition.h"

#include "compiler/cpu/Host.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace remx::cpu {
namespace {

/// A smaller part takes longer to set up than to compile.
constexpr int64_t leastOps = 1000;
constexpr int64_t longHostOps = 4000;

/// Gives `part` a declaration of each function that it uses, and a copy of each constant.
void addReferences(ModuleOp part, const SymbolTable &source) {
  SetVector<StringAttr> names;
  part.walk([&](Operation *op) {
    if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
      names.insert(address.getGlobalNameAttr().getAttr());
    else if (auto call = dyn_cast<LLVM::CallOp>(op); call && call.getCalleeAttr())
      names.insert(call.getCalleeAttr().getAttr());
  });
  SymbolTable own(part);
  for (StringAttr name : names)
    if (!own.lookup(name))
      own.insert(source.lookup(name)->clone());
}

} // namespace

std::vector<Part> partition(ModuleOp source, int64_t most) {
  SmallVector<std::pair<int64_t, LLVM::LLVMFuncOp>> functions;
  int64_t total = 0;
  for (auto function : source.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    int64_t ops = 0;
    for (Block &block : function)
      ops += llvm::range_size(block);
    functions.emplace_back(ops, function);
    total += ops;
  }
  llvm::stable_sort(functions, [](const auto &a, const auto &b) { return a.first > b.first; });

  std::vector<Part> parts(std::clamp<int64_t>(total / leastOps, 1, most));
  size_t shared = parts.size();
  for (auto [ops, function] : functions) {
    Part *part = std::ranges::min_element(parts.data(), parts.data() + shared, {}, &Part::ops);
    if (function.getName() == entryName && ops > longHostOps)
      part = &parts.emplace_back(Part{.isLongHost = true});
    if (!part->module)
      part->module = ModuleOp::create(source.getLoc());
    function.setLinkage(LLVM::Linkage::External);
    function.setVisibility_(LLVM::Visibility::Hidden);
    LLVM::LLVMFuncOp moved = function.cloneWithoutRegions();
    moved.getBody().takeBody(function.getBody());
    part->module->push_back(moved);
    part->ops += ops;
  }
  std::erase_if(parts, [](const Part &part) { return !part.module; });
  SymbolTable symbols(source);
  for (Part &part : parts)
    addReferences(*part.module, symbols);
  return parts;
}

} // namespace remx::cpu
