#include "frontends/jit/Diagnostics.h"

#include <fmt/ranges.h>

using namespace mlir;

namespace remx::jit {

/// The importer gives each op the location NameLoc(node, NameLoc(operator)), and passes fuse those.
static std::string describeNode(Location location) {
  auto node = location->findInstanceOf<NameLoc>();
  if (!node)
    return "";
  std::string text = fmt::format("node '{}'", node.getName().str());
  if (auto op = dyn_cast<NameLoc>(node.getChildLoc()))
    text += fmt::format(" ({})", op.getName().str());
  return text + ": ";
}

Diagnostics::Diagnostics(MLIRContext &context, std::string fileName)
    : ScopedDiagnosticHandler(&context), fileName(std::move(fileName)) {
  context.printOpOnDiagnostic(false);
  setHandler([this](Diagnostic &diagnostic) { record(diagnostic); });
}

void Diagnostics::record(const Diagnostic &diagnostic) {
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
    return;
  std::string line =
      fmt::format("{}: {}{}", fileName, describeNode(diagnostic.getLocation()), diagnostic.str());
  if (!llvm::is_contained(lines, line))
    lines.push_back(std::move(line));
}

std::string Diagnostics::report() const {
  if (lines.empty())
    return fmt::format("{}: the compiler failed without saying why", fileName);
  return fmt::to_string(fmt::join(lines, "\n"));
}

} // namespace remx::jit
