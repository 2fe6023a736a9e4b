#include "frontends/mxnet/Refusals.h"

#include "llvm/ADT/StringExtras.h"

namespace remx::mxnet {

llvm::ArrayRef<Refusal> refusals() {
  static constexpr Refusal table[] = {
      {"_contrib_intgemm_fully_connected _npx_intgemm_fully_connected "
       "_contrib_intgemm_maxabsolute _npx_intgemm_maxabsolute _contrib_intgemm_prepare_data "
       "_npx_intgemm_prepare_data _contrib_intgemm_prepare_weight _npx_intgemm_prepare_weight "
       "_contrib_intgemm_take_weight _npx_intgemm_take_weight",
       "intgemm lays out its weights for the CPU that prepared them; use the float model that "
       "this one was made from"},
      {"_contrib_dgl_adjacency _contrib_dgl_csr_neighbor_non_uniform_sample "
       "_contrib_dgl_csr_neighbor_uniform_sample _contrib_dgl_graph_compact _contrib_dgl_subgraph "
       "_contrib_edge_id",
       "it samples or rewrites a graph for DGL's data loader, and is no layer of a network"},
      {"_TensorRT",
       "it hands a subgraph to TensorRT; use the model from before it was partitioned"},
      {"CaffeOp CaffeLoss TorchModule TorchCriterion",
       "it calls a layer of another framework, whose code is not in the model's files"},
      {"_Native _NDArray _CustomFunction",
       "it calls a function of the Python process that built the graph"},
  };
  return table;
}

std::string whyUnsupported(llvm::StringRef name) {
  std::string message = "the operator is not supported";
  for (const Refusal &refusal : refusals())
    if (llvm::is_contained(llvm::split(refusal.names, ' '), name))
      return message + ": " + refusal.reason;
  return message;
}

} // namespace remx::mxnet
