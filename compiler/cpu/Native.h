// Turns a module in the LLVM dialect into machine code.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <cstddef>
#include <vector>

namespace remx::cpu {

/// Marks a module whose code runs only once, and so is better compiled quickly than well.
constexpr llvm::StringLiteral runsOnceAttrName = "remx.runs_once";

/// A position-independent image with no imports and no relocations, whose entry is at offset 0.
/// The module's functions are left without their bodies.
mlir::FailureOr<std::vector<std::byte>> compileNative(mlir::ModuleOp module);

enum class Text : uint8_t { LlvmIr, Assembly };
mlir::FailureOr<std::string> printNative(mlir::ModuleOp module, Text form);

} // namespace remx::cpu
