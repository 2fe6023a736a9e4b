#include "frontends/mxnet/Variables.h"

#include "dialects/mx/Ops.h"
#include "frontends/mxnet/Operators.h"
#include "frontends/mxnet/Subgraphs.h"

using llvm::StringRef;

namespace remx::mxnet {
namespace {

/// By its annotations, wherever it is used.
bool isMarkedAsWeight(const Node &variable) {
  // UpSampling stamps its initialiser on any second input, even in the mode that has no weight.
  std::optional<StringRef> initializer = variable.find("__init__");
  return variable.find("__lr_mult__") || (initializer && !initializer->contains("bilinear"));
}

bool takesWeight(const Node &node, size_t position, StringRef inputName) {
  if (node.op == "UpSampling")
    return position == 1 && node.find("sample_type") == "bilinear";
  if (const Operator *op = findOperator(node.op); op && op != findOperator("Custom"))
    return op->slot(position) == Slot::Weight;
  // Of an unknown operator, the variables that MXNet named after it are its own.
  return position > 0 && inputName.starts_with(node.name + "_") && !inputName.ends_with("label");
}

/// Marks the inputs of `node` that its subgraphs use as weights.
void markSubgraphWeights(const Node &node, std::vector<bool> &isWeight) {
  for (auto [inputs, subgraph] : llvm::zip(bindSubgraphs(node), node.subgraphs)) {
    const int64_t *input = inputs.begin();
    for (auto [inner, innerIsWeight] : llvm::zip(subgraph.nodes, findWeights(subgraph)))
      if (inner.isVariable())
        if (uint32_t outer = node.inputs[*input++].node; innerIsWeight)
          isWeight[outer] = true;
  }
}

} // namespace

StoredArrays indexParams(const Params *params) {
  StoredArrays stored;
  if (!params)
    return stored;
  for (const arrays::NamedArray &entry : *params) {
    StringRef name = entry.name;
    if (!name.consume_front("arg:"))
      name.consume_front("aux:");
    stored[name] = &entry.array;
  }
  return stored;
}

std::optional<Ints> markUnknownExtents(const Graph &graph, Ints extents) {
  if (extents.empty() && !graph.numpyShapes)
    return std::nullopt;
  for (int64_t &extent : extents)
    if (extent < 0 || (extent == 0 && !graph.numpyShapes))
      extent = mx::unknownExtent;
  return extents;
}

std::optional<Ints> declaredShape(const Graph &graph, const Node &variable) {
  std::optional<Ints> extents =
      parseTuple(variable.find("__shape__").value_or("None"), parseInteger);
  return extents ? markUnknownExtents(graph, *extents) : std::nullopt;
}

std::optional<format::DType> declaredType(const Node &variable) {
  return format::dtypeFromFlag(parseInteger(variable.find("__dtype__").value_or("")).value_or(-1));
}

Storage declaredStorage(const Node &variable) {
  std::optional<StringRef> flag = variable.find("__storage_type__");
  return flag == "1" ? Storage::RowSparse : flag == "2" ? Storage::Csr : Storage::Dense;
}

std::vector<bool> findWeights(const Graph &graph) {
  std::vector<bool> isWeight(graph.nodes.size());
  for (size_t id = graph.nodes.size(); id-- > 0;) {
    const Node &node = graph.nodes[id];
    if (node.isVariable() && isMarkedAsWeight(node))
      isWeight[id] = true;
    markSubgraphWeights(node, isWeight);
    for (auto [position, input] : llvm::enumerate(node.inputs))
      if (takesWeight(node, position, graph.nodes[input.node].name) ||
          (isWeight[id] && node.op == "amp_cast"))
        isWeight[input.node] = true;
  }
  return isWeight;
}

} // namespace remx::mxnet
