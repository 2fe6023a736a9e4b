// The textual form of expressions, as custom directives for ODS assembly formats.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx::nn {

mlir::ParseResult parseExpr(mlir::AsmParser &parser, ExprAttr &result);
void printExpr(mlir::AsmPrinter &printer, mlir::Operation *, ExprAttr expr);

/// `[a, b, ...]`
mlir::ParseResult parseExprs(mlir::AsmParser &parser, ExprsAttr &result);
void printExprs(mlir::AsmPrinter &printer, mlir::Operation *, ExprsAttr exprs);

/// `i3`
mlir::ParseResult parseIndexName(mlir::AsmParser &parser, mlir::IntegerAttr &id);
void printIndexName(mlir::AsmPrinter &printer, mlir::Operation *, mlir::IntegerAttr id);

} // namespace remx::nn
