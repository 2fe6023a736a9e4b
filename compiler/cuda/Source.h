// CUDA C++ that needs no header.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

namespace remx::cuda {

/// Those that only this back end uses.
void registerDialects(mlir::DialectRegistry &registry);

/// The prelude, then the EmitC functions of the module inside `module`.
mlir::FailureOr<std::string> printSource(mlir::ModuleOp module);

} // namespace remx::cuda
