// How the variables of a node's subgraphs are bound to its inputs: by position, never by name.
#pragma once

#include "frontends/mxnet/AttributeText.h"
#include "frontends/mxnet/Graph.h"

namespace remx::mxnet {

int64_t countVariables(const Graph &subgraph);

/// For each subgraph of `node`, and each of its variables in order, the input that feeds it. Empty
/// if the node's attributes do not fit its inputs and subgraphs.
std::vector<Ints> bindSubgraphs(const Node &node);

} // namespace remx::mxnet
