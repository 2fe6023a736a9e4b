// The passes of the compiler. Passes.td documents them; Pipeline.cpp puts them in order.
#pragma once

#include "dialects/nn/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace remx {

#define GEN_PASS_DECL
#include "compiler/Passes.h.inc"

} // namespace remx
