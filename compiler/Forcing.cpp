#include "compiler/Forcing.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace remx {
namespace {

constexpr StringLiteral forceAttrName = "remx.force";

} // namespace

LogicalResult Forcing::set(ModuleOp module, StringRef list) {
  if (list.empty())
    return success();
  for (StringRef name : llvm::split(list, ',')) {
    name.consume_front("no-");
    if (!llvm::is_contained(names, name))
      return emitError(module.getLoc())
             << "'" << name << "' is not a technique that can be forced; "
             << "use " << llvm::join(names, ", ");
  }
  module->setAttr(forceAttrName, StringAttr::get(module.getContext(), list));
  return success();
}

Forcing::Forcing(Operation *op) {
  auto list = op->getParentOfType<ModuleOp>()->getAttrOfType<StringAttr>(forceAttrName);
  for (StringRef name : llvm::split(list ? list.getValue() : "", ',')) {
    bool wanted = !name.consume_front("no-");
    if (const auto *found = llvm::find(names, name); found != names.end())
      choices[found - names.begin()] = wanted;
  }
}

} // namespace remx
