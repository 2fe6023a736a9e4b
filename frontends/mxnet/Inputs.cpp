// Tells a graph's data inputs from its weights, and works out what it can about them.
#include "frontends/mxnet/Import.h"

#include "dialects/mx/Ops.h"
#include "frontends/mxnet/Operators.h"
#include "frontends/mxnet/Variables.h"
#include "frontends/mxnet/Wording.h"

#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace remx::mxnet {
namespace {

/// What the first layer with a weight implies about an input.
struct Guess {
  Ints shape;
  std::optional<format::DType> type;
};

class Guesser {
public:
  Guesser(const Graph &graph, const StoredArrays &stored)
      : graph(graph), stored(stored), guesses(graph.nodes.size()) {
    // Backwards, so that the first consumer has the last word.
    for (size_t id = graph.nodes.size(); id-- > 0;)
      visit(id);
  }

  const std::optional<Guess> &operator[](size_t id) const { return guesses[id]; }

private:
  void visit(size_t id) {
    const Node &node = graph.nodes[id];
    const Operator *op = findOperator(node.op);
    if (!op || node.inputs.empty())
      return;
    if (std::optional<Guess> guess = fromWeight(node, *op))
      guesses[node.inputs[0].node] = guess;
    if (!guesses[id])
      return;
    // Flattening a matrix leaves it as it is.
    bool isFlatten = op == findOperator("Flatten") && guesses[id]->shape.size() == 2;
    for (auto [position, input] : llvm::enumerate(node.inputs))
      if (isFlatten || op->slot(position) == Slot::Through)
        guesses[input.node] = Guess{guesses[id]->shape};
  }

  std::optional<Guess> fromWeight(const Node &node, const Operator &op) const {
    if (&op == findOperator("dot"))
      return fromSparseProduct(node);
    bool isTransposed = &op == findOperator("Deconvolution");
    if (node.inputs.size() < 2 || !(isTransposed || &op == findOperator("Convolution") ||
                                    &op == findOperator("FullyConnected")))
      return std::nullopt;
    const Node &variable = graph.nodes[node.inputs[1].node];
    const arrays::Array *array = stored.lookup(variable.name);
    Ints weight = array ? Ints(llvm::ArrayRef(array->shape))
                        : declaredShape(graph, variable).value_or(Ints());
    if (weight.size() < 2)
      return std::nullopt;
    size_t axis = node.find("layout").value_or("").ends_with("C") ? weight.size() - 1 : 1;
    int64_t groups = parseInteger(node.find("num_group").value_or("1")).value_or(1);
    Ints shape(weight.size(), mx::unknownExtent);
    shape[axis] = isTransposed ? weight[0] : weight[axis] * groups;
    if (shape[axis] <= 0)
      return std::nullopt;
    return Guess{shape, array ? std::optional(array->type) : std::nullopt};
  }

  /// Only of a CSR input is it known that it is a matrix.
  std::optional<Guess> fromSparseProduct(const Node &node) const {
    auto isSet = [&](StringRef key) { return parseFlag(node.find(key).value_or("0")) != false; };
    const arrays::Array *array = stored.lookup(graph.nodes[node.inputs.back().node].name);
    if (declaredStorage(graph.nodes[node.inputs[0].node]) != Storage::Csr || !array ||
        array->shape.empty() || isSet("transpose_a") || isSet("transpose_b"))
      return std::nullopt;
    return Guess{{mx::unknownExtent, array->shape[0]}, array->type};
  }

  const Graph &graph;
  const StoredArrays &stored;
  std::vector<std::optional<Guess>> guesses;
};

/// Names the unknown extents. All inputs share the batch, and each has its own other symbols.
nn::Shape nameExtents(const Ints &extents, size_t inputNumber) {
  static constexpr llvm::StringLiteral lastNames[] = {"w", "h", "d"};
  std::string suffix = inputNumber == 0 ? "" : std::to_string(inputNumber);
  nn::Shape shape(extents.begin(), extents.end());
  size_t named = 0;
  for (size_t axis = extents.size(); axis-- > 0;) {
    if (extents[axis] != mx::unknownExtent)
      continue;
    std::string name =
        named < std::size(lastNames) ? lastNames[named].str() : fmt::format("axis{}_", axis);
    shape[axis] = nn::Expr::symbol(axis == 0 ? "n" : name + suffix);
    ++named;
  }
  return shape;
}

std::string likelyCause(llvm::ArrayRef<std::string> missing, const StoredArrays &stored,
                        const llvm::StringSet<> &variables) {
  std::vector<std::string> unused;
  for (StringRef name : stored.keys())
    if (!variables.contains(name))
      unused.push_back(name.str());
  llvm::sort(unused);
  if (unused.empty())
    return "The file may hold only part of the network, or belong to a smaller one.";
  if (unused.size() == stored.size() && StringRef(unused.front()).contains('.'))
    return fmt::format("Its names, such as '{}', look like those of Gluon's save_parameters, which "
                       "only the Python class can match to a graph. Load them there and call "
                       "export.",
                       unused.front());
  std::vector<std::string> close = closestNames(missing.front(), unused);
  return fmt::format("It holds {} that the graph does not use, such as '{}', so the two files "
                     "probably come from different exports.",
                     unused.size() == 1 ? "an array" : fmt::format("{} arrays", unused.size()),
                     close.empty() ? unused.front() : close.front());
}

} // namespace

llvm::Expected<std::vector<Input>> findInputs(const Graph &graph, const Params *params,
                                              llvm::ArrayRef<std::string> declared) {
  StoredArrays stored = indexParams(params);
  std::vector<bool> isWeight = findWeights(graph);
  Guesser guesses(graph, stored);
  std::vector<Input> inputs;
  std::vector<std::string> inputNames;
  std::vector<std::string> missing;
  llvm::StringSet<> variables;
  for (auto [id, node] : llvm::enumerate(graph.nodes)) {
    if (!node.isVariable() || !variables.insert(node.name).second)
      continue;
    // Some checkpoints hold the last batch that was fed, under the input's name.
    bool isStored = stored.contains(node.name) && (isWeight[id] || node.name != "data");
    if (!llvm::is_contained(declared, node.name) && (isStored || isWeight[id])) {
      if (params && !isStored)
        missing.push_back(node.name);
      continue;
    }
    Guess guess = guesses[id].value_or(Guess());
    Input input{node.name, declaredType(node).value_or(guess.type.value_or(format::DType::F32))};
    input.isCsr = declaredStorage(node) == Storage::Csr;
    if (std::optional<Ints> extents = declaredShape(graph, node); extents || guesses[id])
      input.shape = nameExtents(extents.value_or(guess.shape), inputs.size());
    inputs.push_back(std::move(input));
    inputNames.push_back(node.name);
  }

  llvm::Error errors = llvm::Error::success();
  for (const std::string &name : declared)
    if (!variables.contains(name))
      errors = llvm::joinErrors(std::move(errors),
                                makeError("{}: no input is named '{}'; the model takes {}",
                                          graph.fileName, name,
                                          inputs.empty() ? "none" : listNames(inputNames)));
  if (!missing.empty())
    errors = llvm::joinErrors(std::move(errors),
                              makeError("{}: the parameter file lacks {} of the weights: {}. {}",
                                        graph.fileName, missing.size(), listNames(missing),
                                        likelyCause(missing, stored, variables)));
  if (errors)
    return errors;
  return inputs;
}

} // namespace remx::mxnet
