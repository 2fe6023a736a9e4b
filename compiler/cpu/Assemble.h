// Gathers the code, weights and manifest of a module that has been through the whole pipeline.
#pragma once

#include "runtime/format/Contents.h"

#include "mlir/IR/BuiltinOps.h"

namespace remx::cpu {

mlir::FailureOr<format::Contents> assemble(mlir::ModuleOp module);

} // namespace remx::cpu
