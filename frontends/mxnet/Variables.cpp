#include "frontends/mxnet/Variables.h"

#include "dialects/mx/Ops.h"
#include "frontends/mxnet/Operators.h"

using llvm::StringRef;

namespace remx::mxnet {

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

std::vector<bool> findWeights(const Graph &graph) {
  std::vector<bool> isWeight(graph.nodes.size());
  for (size_t id = graph.nodes.size(); id-- > 0;) {
    const Node &node = graph.nodes[id];
    // Gluon marks its parameters so, wherever they are used.
    if (node.isVariable() && (node.find("__init__") || node.find("__lr_mult__")))
      isWeight[id] = true;
    const Operator *op = findOperator(node.op);
    for (auto [position, input] : llvm::enumerate(node.inputs)) {
      // Of an unknown operator, the variables that MXNet named after it are its own.
      StringRef name = graph.nodes[input.node].name;
      bool isOwn =
          !op && position > 0 && name.starts_with(node.name + "_") && !name.ends_with("label");
      bool isConverted =
          op && isWeight[id] && node.inputs.size() == 1 && op->slot(0) == Slot::Through;
      if (isOwn || isConverted || (op && op->slot(position) == Slot::Weight))
        isWeight[input.node] = true;
    }
  }
  return isWeight;
}

} // namespace remx::mxnet
