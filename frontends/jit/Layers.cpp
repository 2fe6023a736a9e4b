#include "frontends/jit/Layers.h"

#include "dialects/nn/Hints.h"
#include "frontends/jit/Compilation.h"
#include "frontends/jit/Expected.h"
#include "frontends/mxnet/Operators.h"
#include "frontends/mxnet/Variables.h"

#include <set>

using namespace mlir;

namespace remx::jit {
namespace {

using mxnet::Entry;
using mxnet::Graph;
using mxnet::Node;

struct EntryOrder {
  bool operator()(Entry a, Entry b) const {
    return std::tie(a.node, a.output) < std::tie(b.node, b.output);
  }
};
using Entries = std::set<Entry, EntryOrder>;

/// What inference found out about one value.
struct Inferred {
  std::optional<format::DType> type;
  nn::Shape shape;
  SmallVector<int64_t> typicalShape;

  int64_t elements() const { return ShapedType::getNumElements(typicalShape); }
};
using Values = std::map<Entry, Inferred, EntryOrder>;

Entries usedValues(const Graph &graph) {
  Entries used(graph.heads.begin(), graph.heads.end());
  for (const Node &node : graph.nodes)
    used.insert(node.inputs.begin(), node.inputs.end());
  return used;
}

/// The values that can be computed without an unsupported operator, and the variables behind them.
std::vector<Entry> computableValues(const Graph &graph) {
  std::vector<bool> faulty;
  llvm::consumeError(mxnet::checkSupported(graph, &faulty));
  std::vector<bool> computable;
  Entries values;
  for (const Node &node : graph.nodes) {
    computable.push_back(node.isVariable() ||
                         (!faulty[computable.size()] &&
                          llvm::all_of(node.inputs, [&](Entry x) { return computable[x.node]; })));
    if (computable.back())
      values.insert(node.inputs.begin(), node.inputs.end());
  }
  for (Entry entry : usedValues(graph))
    if (computable[entry.node] && !graph.nodes[entry.node].isVariable())
      values.insert(entry);
  return {values.begin(), values.end()};
}

/// Makes every value a result of the graph, so that inference reports on all of them.
Values inferValues(const Source &source, const mxnet::Params *params, Survey &survey) {
  Graph exposed = source.graph();
  std::vector<Entry> entries = exposed.heads = computableValues(exposed);
  if (entries.empty())
    return {};
  exposed = valueOrThrow(mxnet::prune(std::move(exposed)), REMX_ERROR_FORMAT);

  mxnet::ImportOptions options = source.importOptions();
  auto isCutOff = [&](const auto &input) {
    return llvm::none_of(exposed.nodes, [&](const Node &node) { return node.name == input.first; });
  };
  std::erase_if(options.shapes, isCutOff);
  std::erase_if(options.types, isCutOff);
  options.params = params;

  Compilation compilation(exposed, options);
  try {
    compilation.inferShapes();
  } catch (const Error &error) {
    survey.shapeProblems = error.what();
  }

  auto main = *compilation.module().getOps<func::FuncOp>().begin();
  for (NamedAttribute hint : main->getAttrOfType<DictionaryAttr>(nn::hintsAttrName))
    survey.hints[hint.getName().str()] = cast<IntegerAttr>(hint.getValue()).getInt();
  nn::Hints typical(main);
  Values values;
  for (auto [entry, type] : llvm::zip(entries, main.front().getTerminator()->getOperandTypes()))
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      values[entry] = {nn::dtypeOf(tensor.getElementType()), nn::shapeOf(tensor),
                       llvm::map_to_vector(nn::shapeOf(tensor), typical)};
  return values;
}

/// Counts a multiplication and an addition as two. None if a shape is unknown.
std::optional<int64_t> countFlops(const Graph &graph, uint32_t id, const Values &values) {
  const Node &node = graph.nodes[id];
  const mxnet::Operator *op = mxnet::findOperator(node.op);
  auto is = [&](auto... names) { return op && ((op == mxnet::findOperator(names)) || ...); };
  bool isDense =
      is("Convolution", "FullyConnected", "_contrib_quantized_conv",
         "_contrib_quantized_fully_connected", "_sg_mkldnn_conv", "_sg_mkldnn_fully_connected");
  if (!isDense && !is("Deconvolution", "RNN", "dot", "batch_dot"))
    return op ? std::optional(0) : std::nullopt;
  if (node.inputs.size() < 2 || !values.contains(node.inputs[0]) ||
      !values.contains(node.inputs[1]) || !values.contains({id, 0}))
    return std::nullopt;

  const Inferred &data = values.at(node.inputs[0]), &weight = values.at(node.inputs[1]);
  const Inferred &result = values.at({id, 0});
  auto perFilter = [&] { return weight.elements() / std::max<int64_t>(weight.typicalShape[0], 1); };
  if (isDense)
    return 2 * result.elements() * perFilter();
  if (is("Deconvolution"))
    return 2 * data.elements() * perFilter();
  if (is("RNN"))
    return 2 * data.typicalShape[0] * data.typicalShape[1] * weight.elements();

  // With B products of (M, K) by (K, N), the three sizes multiply to B * (B * M * K * N)^2.
  double batch = is("batch_dot") ? static_cast<double>(ShapedType::getNumElements(
                                       ArrayRef(result.typicalShape).drop_back(2)))
                                 : 1;
  double sizes = 1.0 * data.elements() * weight.elements() * result.elements();
  return 2 * std::llround(std::sqrt(sizes / std::max(batch, 1.0)));
}

void accumulate(std::optional<int64_t> &total, std::optional<int64_t> part) {
  total = total && part ? std::optional(*total + *part) : std::nullopt;
}

} // namespace

Survey surveyLayers(const Source &source) {
  const Graph &graph = source.graph();
  Survey survey{.parameters = 0, .flops = 0};
  std::optional<mxnet::Params> params;
  if (source.weightProblems().empty())
    params = source.readParams();
  Values values;
  try {
    values = inferValues(source, params ? &*params : nullptr, survey);
  } catch (const Error &error) {
    // Otherwise the import's error would repeat the list of what is unsupported.
    if (source.unsupported().empty())
      survey.shapeProblems = error.what();
  }
  auto describe = [&](Entry entry) {
    LayerOutput output{mxnet::outputName(graph, entry)};
    if (auto found = values.find(entry); found != values.end())
      std::tie(output.type, output.shape) = std::pair(found->second.type, found->second.shape);
    return output;
  };

  mxnet::StoredArrays stored = mxnet::indexParams(params ? &*params : nullptr);
  auto countElements = [&](uint32_t weight) -> std::optional<int64_t> {
    if (const arrays::Array *array = stored.lookup(graph.nodes[weight].name))
      return array->elementCount();
    auto found = values.find({weight, 0});
    return found == values.end() ? std::nullopt : std::optional(found->second.elements());
  };

  Entries used = usedValues(graph);
  std::vector<std::string> inputs = source.inputNames();
  std::vector<std::optional<int64_t>> layerOfNode(graph.nodes.size());
  for (uint32_t id = 0; id < graph.nodes.size(); ++id) {
    const Node &node = graph.nodes[id];
    if (node.isVariable()) {
      if (!llvm::is_contained(inputs, node.name)) {
        accumulate(survey.parameters, countElements(id));
        survey.weights.push_back(describe({id, 0}));
      }
      continue;
    }
    layerOfNode[id] = std::ssize(survey.layers);
    std::optional<int64_t> flops = countFlops(graph, id, values);
    accumulate(survey.flops, flops);
    Layer &layer = survey.layers.emplace_back(Layer{node.name, node.op, {}, flops.value_or(0)});
    for (Entry entry : llvm::make_range(used.lower_bound({id, 0}), used.lower_bound({id + 1, 0})))
      layer.outputs.push_back(describe(entry));
    for (Entry entry : node.inputs)
      layer.inputs.push_back({mxnet::outputName(graph, entry), layerOfNode[entry.node]});
  }
  for (Entry head : graph.heads)
    survey.outputs.push_back(describe(head));
  return survey;
}

} // namespace remx::jit
