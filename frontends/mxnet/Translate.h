// Builds the mx ops for the operators of a graph.
#pragma once

#include "frontends/mxnet/Graph.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace remx::mxnet {

class Call;

/// The location of a node's ops: its name, and inside that its operator's.
mlir::Location locate(mlir::MLIRContext *context, llvm::StringRef node, llvm::StringRef op);

/// Returns the values of the heads, or every problem with the graph's operators. `variable` is
/// asked about each variable in order, with the builder at its location. `faulty`, unless null,
/// is told for each node whether it has a problem.
llvm::Expected<llvm::SmallVector<mlir::Value>>
translate(mlir::ImplicitLocOpBuilder &builder, const Graph &graph,
          llvm::function_ref<mlir::Value(const Node &)> variable,
          std::vector<bool> *faulty = nullptr);

/// Returns the values of the heads of one of the node's subgraphs, given those of its variables.
/// Its problems become the node's.
llvm::SmallVector<mlir::Value> translateSubgraph(Call &call, size_t number,
                                                 mlir::ValueRange arguments);

} // namespace remx::mxnet
