#include "frontends/mxnet/Subgraphs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using llvm::StringRef;

namespace remx::mxnet {
namespace {

Ints listed(const Node &node, StringRef key) {
  return parseTuple(node.find(key).value_or("()"), parseInteger).value_or(Ints());
}

/// `_foreach` lists the other way round: the variable that each input feeds.
Ints invertedLists(const Node &node) {
  Ints variables;
  for (StringRef key : {"in_data_locs", "in_state_locs", "remain_locs"})
    variables.append(listed(node, key));
  Ints inputs(variables.size(), -1);
  for (auto [input, variable] : llvm::enumerate(variables))
    if (size_t(variable) < inputs.size())
      inputs[variable] = int64_t(input);
  return inputs;
}

std::vector<Ints> declaredBindings(const Node &node) {
  StringRef op = node.op;
  if (op.ends_with("_foreach"))
    return {invertedLists(node)};
  if (op.ends_with("_while_loop"))
    return {listed(node, "cond_input_locs"), listed(node, "func_input_locs")};
  if (op.ends_with("_cond"))
    return {listed(node, "cond_input_locs"), listed(node, "then_input_locs"),
            listed(node, "else_input_locs")};
  // The last inputs of a quantised node are ranges, which its subgraph does not see.
  bool isQuantized = parseFlag(node.find("quantized").value_or("0")).value_or(false);
  return {llvm::to_vector<4>(
      llvm::seq(isQuantized ? countVariables(node.subgraphs.front()) : std::ssize(node.inputs)))};
}

} // namespace

int64_t countVariables(const Graph &subgraph) {
  return std::ranges::count_if(subgraph.nodes, &Node::isVariable);
}

std::vector<Ints> bindSubgraphs(const Node &node) {
  auto fits = [&](const Ints &inputs, const Graph &subgraph) {
    return std::ssize(inputs) == countVariables(subgraph) &&
           llvm::all_of(inputs, [&](int64_t input) { return size_t(input) < node.inputs.size(); });
  };
  std::vector<Ints> bindings =
      node.subgraphs.empty() ? std::vector<Ints>() : declaredBindings(node);
  if (!std::ranges::equal(bindings, node.subgraphs, fits))
    bindings.clear();
  return bindings;
}

} // namespace remx::mxnet
