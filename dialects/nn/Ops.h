// The nn dialect. Ops.td documents its ops.
#pragma once

#include "dialects/nn/Expr.h"
#include "dialects/nn/Weights.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace remx::nn {

/// Attributes of the program's function, and of its arguments and results.
constexpr llvm::StringLiteral hintsAttrName = "nn.hints";
constexpr llvm::StringLiteral nameAttrName = "nn.name";

/// A tensor type that remembers its symbolic extents.
mlir::RankedTensorType tensorType(llvm::ArrayRef<Expr> shape, mlir::Type element);
/// The extents of a ranked tensor. One that is `?` with no expression comes back as -1.
Shape shapeOf(mlir::Type tensor);
inline Shape shapeOf(mlir::Value tensor) { return shapeOf(tensor.getType()); }
/// The type in which bodies see a tensor's elements: signless, like all of `arith`.
mlir::Type scalarTypeOf(mlir::Type tensor);
/// The bytes that one element of a tensor takes. An i1 takes one.
int64_t elementBytes(mlir::Type tensor);

/// The element type for a dtype: Bool is i1, unsigned types are `ui`, signed ones signless.
mlir::Type elementTypeFor(format::DType type, mlir::MLIRContext *context);
std::optional<format::DType> dtypeOf(mlir::Type element);

WeightStore &weightsOf(mlir::MLIRContext *context);

} // namespace remx::nn

#include "dialects/nn/Dialect.h.inc"
#include "dialects/nn/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/nn/Attrs.h.inc"
#define GET_OP_CLASSES
#include "dialects/nn/Ops.h.inc"

namespace remx::nn {

int64_t gateCount(Cell cell);

} // namespace remx::nn
