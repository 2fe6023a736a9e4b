// Builds the mx ops for the operators of a graph.
#pragma once

#include "frontends/mxnet/Graph.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace remx::mxnet {

/// The location of a node's ops: its name, and inside that its operator's.
mlir::Location locate(mlir::MLIRContext *context, llvm::StringRef node, llvm::StringRef op);

/// Returns the values of the heads, or every problem with the graph's operators. `variable` is
/// asked once for each name, with the builder at that variable's location.
llvm::Expected<llvm::SmallVector<mlir::Value>>
translate(mlir::ImplicitLocOpBuilder &builder, const Graph &graph,
          llvm::function_ref<mlir::Value(const Node &)> variable);

} // namespace remx::mxnet
