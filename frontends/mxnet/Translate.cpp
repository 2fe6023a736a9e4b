#include "frontends/mxnet/Translate.h"

#include "frontends/mxnet/Call.h"
#include "frontends/mxnet/Refusals.h"
#include "frontends/mxnet/Wording.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

class Translator {
public:
  Translator(ImplicitLocOpBuilder &builder, const Graph &graph, Value standIn)
      : builder(builder), graph(graph), values(graph.nodes.size()), faulty(graph.nodes.size()),
        standIn(standIn) {}

  SmallVector<Value> run(function_ref<Value(const Node &)> variable) {
    for (auto [id, node] : llvm::enumerate(graph.nodes)) {
      builder.setLoc(
          locate(builder.getContext(), node.name, node.isVariable() ? "weight" : node.op));
      if (node.isVariable())
        values[id] = {variable(node)};
      else
        importOperator(id);
    }
    return lookUp(graph.heads);
  }

  const std::vector<bool> &faultyNodes() const { return faulty; }

  /// One for each problem, with all the nodes that have it.
  std::vector<std::string> problemLines() const {
    std::vector<std::string> lines;
    for (const auto &[problem, nodes] : problems)
      lines.push_back(fmt::format("node{} {} ({}): {}", nodes.size() == 1 ? "" : "s",
                                  listNames(nodes), problem.first, problem.second));
    return lines;
  }

  std::string report() const {
    std::vector<std::string> lines = problemLines();
    for (std::string &line : lines)
      line.insert(0, graph.fileName + ": ");
    if (std::vector<std::string> cuts = findCuts(); !cuts.empty())
      lines.push_back("To cut the graph before that, choose outputs among " + listNames(cuts) +
                      ".");
    return llvm::join(lines, "\n");
  }

private:
  void importOperator(size_t id) {
    const Node &node = graph.nodes[id];
    SmallVector<Value> inputs = lookUp(node.inputs);
    const Operator *op = findOperator(node.op);
    if (!op)
      return note(id, whyUnsupported(node.op));
    Block &block = *builder.getBlock();
    Operation *previous = block.empty() ? nullptr : &block.back();
    Call call(builder, graph, node, inputs, standIn);
    values[id] = op->import(call);
    for (const std::string &problem : call.finish())
      note(id, problem);
    if (faulty[id])
      return;
    ScopedDiagnosticHandler handler(builder.getContext(),
                                    [&](Diagnostic &error) { note(id, error.str()); });
    for (Operation &added :
         llvm::make_range(previous ? ++previous->getIterator() : block.begin(), block.end()))
      if (succeeded(added.getName().verifyInvariants(&added)))
        (void)added.getName().verifyRegionInvariants(&added);
  }

  SmallVector<Value> lookUp(ArrayRef<Entry> entries) {
    return llvm::map_to_vector(entries, [&](Entry entry) -> Value {
      if (entry.output < values[entry.node].size())
        return values[entry.node][entry.output];
      if (!faulty[entry.node])
        note(entry.node, fmt::format("the graph reads its output number {}, which inference does "
                                     "not compute",
                                     entry.output));
      return standIn;
    });
  }

  void note(size_t id, const std::string &problem) {
    faulty[id] = true;
    problems[{graph.nodes[id].op, problem}].push_back(graph.nodes[id].name);
  }

  /// The last outputs that depend on no faulty node.
  std::vector<std::string> findCuts() const {
    std::vector<bool> tainted = faulty;
    std::vector<std::string> cuts;
    auto offer = [&](Entry entry) {
      if (tainted[entry.node] || graph.nodes[entry.node].isVariable())
        return;
      if (std::string name = outputName(graph, entry); !llvm::is_contained(cuts, name))
        cuts.push_back(std::move(name));
    };
    for (auto [id, node] : llvm::enumerate(graph.nodes)) {
      if (faulty[id])
        llvm::for_each(node.inputs, offer);
      if (llvm::any_of(node.inputs, [&](Entry input) { return tainted[input.node]; }))
        tainted[id] = true;
    }
    llvm::for_each(graph.heads, offer);
    return cuts;
  }

  /// An operator's name, and what is wrong.
  using Problem = std::pair<std::string, std::string>;

  ImplicitLocOpBuilder &builder;
  const Graph &graph;
  std::vector<SmallVector<Value, 1>> values;
  std::vector<bool> faulty;
  /// Takes the place of what could not be imported, so that the later nodes are checked too.
  Value standIn;
  /// The names of the nodes that have each problem.
  llvm::MapVector<Problem, std::vector<std::string>, std::map<Problem, unsigned>> problems;
};

} // namespace

Location locate(MLIRContext *context, StringRef node, StringRef op) {
  return NameLoc::get(StringAttr::get(context, node), NameLoc::get(StringAttr::get(context, op)));
}

llvm::Expected<SmallVector<Value>> translate(ImplicitLocOpBuilder &builder, const Graph &graph,
                                             function_ref<Value(const Node &)> variable,
                                             std::vector<bool> *faulty) {
  auto standIn = builder.create<mx::WeightOp>(mx::UnknownType::get(builder.getContext()), "",
                                              DenseI64ArrayAttr(), builder.getF32Type());
  Translator translator(builder, graph, standIn);
  SmallVector<Value> heads = translator.run(variable);
  if (faulty)
    *faulty = translator.faultyNodes();
  if (!translator.problemLines().empty())
    return llvm::createStringError(translator.report());
  standIn.erase();
  return heads;
}

SmallVector<Value> translateSubgraph(Call &call, size_t number, ValueRange arguments) {
  Location location = call.builder.getLoc();
  Translator translator(call.builder, call.node.subgraphs[number], call.standIn);
  size_t bound = 0;
  SmallVector<Value> heads = translator.run([&](const Node &) { return arguments[bound++]; });
  for (const std::string &line : translator.problemLines())
    call.refuse("in its subgraph, " + line);
  call.builder.setLoc(location);
  return heads;
}

} // namespace remx::mxnet
