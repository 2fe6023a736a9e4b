// Generates the host program: the module's entry point, which calls the runtime through its table.
#pragma once

#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

constexpr llvm::StringLiteral entryName = "remx_main";

// What the host program's numbers stand for is left on the module, for its manifest. Each attribute
// is an array of arrays.
/// [name, tensor type]
constexpr llvm::StringLiteral inputsAttrName = "remx.inputs", outputsAttrName = "remx.outputs";
/// [message]
constexpr llvm::StringLiteral guardsAttrName = "remx.guards";
/// [layers, algorithm, flops]
constexpr llvm::StringLiteral stepsAttrName = "remx.steps";
/// [op_type, keys, values, signature]
constexpr llvm::StringLiteral customsAttrName = "remx.customs";
/// [name, offset]
constexpr llvm::StringLiteral weightsAttrName = "remx.weights";

void generateHost(exec::ProgramOp program, const llvm::StringMap<LaunchInfo> &kernels);

} // namespace remx::cpu
