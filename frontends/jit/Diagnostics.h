// Turns MLIR's diagnostics into messages that speak of the user's model.
#pragma once

#include "mlir/IR/Diagnostics.h"

#include <string>

namespace remx::jit {

/// Collects the errors of `context` for as long as it lives, and silences its other diagnostics.
class Diagnostics : mlir::ScopedDiagnosticHandler {
public:
  Diagnostics(mlir::MLIRContext &context, std::string fileName);

  /// A line like "FILE: node 'name' (Operator): text" for each error.
  std::string report() const;

private:
  void record(const mlir::Diagnostic &diagnostic);

  std::string fileName;
  std::vector<std::string> lines;
};

} // namespace remx::jit
