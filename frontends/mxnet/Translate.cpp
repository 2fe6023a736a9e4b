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
  Translator(ImplicitLocOpBuilder &builder, const Graph &graph)
      : builder(builder), graph(graph), values(graph.nodes.size()), faulty(graph.nodes.size()),
        standIn(builder.create<mx::WeightOp>(mx::UnknownType::get(builder.getContext()), "",
                                             DenseI64ArrayAttr(), builder.getF32Type())) {}

  llvm::Expected<SmallVector<Value>> run(function_ref<Value(const Node &)> variable) {
    llvm::StringMap<Value> variables;
    for (auto [id, node] : llvm::enumerate(graph.nodes)) {
      builder.setLoc(
          locate(builder.getContext(), node.name, node.isVariable() ? "weight" : node.op));
      if (!node.isVariable()) {
        importOperator(id);
        continue;
      }
      Value &value = variables[node.name];
      if (!value)
        value = variable(node);
      values[id] = {value};
    }
    SmallVector<Value> heads = lookUp(graph.heads);
    if (!problems.empty())
      return llvm::createStringError(report());
    standIn.erase();
    return heads;
  }

private:
  void importOperator(size_t id) {
    const Node &node = graph.nodes[id];
    SmallVector<Value> inputs = lookUp(node.inputs);
    const Operator *op = findOperator(node.op);
    if (!op) {
      std::optional<StringRef> custom = node.find("op_type");
      return note(id, custom ? fmt::format("it calls the user-defined operator '{}', whose code is "
                                           "not in the model's files",
                                           custom->str())
                             : whyUnsupported(node.op));
    }
    Operation *previous = &builder.getBlock()->back();
    Call call(builder, graph, node, inputs, standIn);
    values[id] = op->import(call);
    for (const std::string &problem : call.finish())
      note(id, problem);
    if (faulty[id])
      return;
    ScopedDiagnosticHandler handler(builder.getContext(),
                                    [&](Diagnostic &error) { note(id, error.str()); });
    for (Operation *added = previous->getNextNode(); added; added = added->getNextNode())
      (void)added->getName().verifyInvariants(added);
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

  std::string report() const {
    std::vector<std::string> lines;
    for (const auto &[problem, nodes] : problems)
      lines.push_back(fmt::format("{}: node{} {} ({}): {}", graph.fileName,
                                  nodes.size() == 1 ? "" : "s", listNames(nodes), problem.first,
                                  problem.second));
    if (std::vector<std::string> cuts = findCuts(); !cuts.empty())
      lines.push_back("To cut the graph before that, choose outputs among " + listNames(cuts) +
                      ".");
    return llvm::join(lines, "\n");
  }

  /// An operator's name, and what is wrong.
  using Problem = std::pair<std::string, std::string>;

  ImplicitLocOpBuilder &builder;
  const Graph &graph;
  std::vector<SmallVector<Value, 1>> values;
  std::vector<bool> faulty;
  /// Takes the place of what could not be imported, so that the later nodes are checked too.
  mx::WeightOp standIn;
  /// The names of the nodes that have each problem.
  llvm::MapVector<Problem, std::vector<std::string>, std::map<Problem, unsigned>> problems;
};

} // namespace

Location locate(MLIRContext *context, StringRef node, StringRef op) {
  return NameLoc::get(StringAttr::get(context, node), NameLoc::get(StringAttr::get(context, op)));
}

llvm::Expected<SmallVector<Value>> translate(ImplicitLocOpBuilder &builder, const Graph &graph,
                                             function_ref<Value(const Node &)> variable) {
  return Translator(builder, graph).run(variable);
}

} // namespace remx::mxnet
