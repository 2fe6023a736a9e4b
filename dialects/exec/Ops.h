// The exec dialect. Ops.td documents its ops.
#pragma once

#include "dialects/nn/Ops.h"

#include "mlir/IR/SymbolTable.h"

#include "dialects/exec/Dialect.h.inc"
#include "dialects/exec/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/Types.h.inc"
#define GET_OP_CLASSES
#include "dialects/exec/Ops.h.inc"
