// Imports loops, branches, the operators that only wrap a subgraph, and user-defined ones.
#include "frontends/mxnet/operators/Control.h"

#include "frontends/mxnet/Call.h"
#include "frontends/mxnet/Subgraphs.h"
#include "frontends/mxnet/Translate.h"
#include "runtime/core/CustomCall.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

using Values = SmallVector<Value>;

/// For each subgraph, the values that the node gives its variables. Empty after a refusal.
std::vector<Values> subgraphArguments(Call &call) {
  call.ignore({"remain_locs", "cond_input_locs", "func_input_locs", "then_input_locs",
               "else_input_locs", "num_outputs"});
  ValueRange inputs = call.node.inputs.empty() ? ValueRange() : call.inputs();
  std::vector<Values> arguments;
  for (const Ints &binding : bindSubgraphs(call.node))
    arguments.push_back(llvm::map_to_vector(binding, [&](int64_t x) { return inputs[x]; }));
  return arguments;
}

Outputs malformed(Call &call) {
  call.refuse(call.graph.version >= 20000 && call.node.attributes.empty()
                  ? "it has no attributes; MXNet 2.0's export leaves them out, and cannot load the "
                    "file itself"
                  : "its subgraphs are missing, or do not fit its inputs and attributes");
  return ValueRange();
}

bool allBelow(const Ints &positions, size_t count) {
  return llvm::all_of(positions, [&](int64_t position) { return size_t(position) < count; });
}

/// Fills `region` with what `body` builds from `count` arguments.
void fill(Call &call, Region &region, size_t count, function_ref<Values(ValueRange)> body) {
  OpBuilder::InsertionGuard guard(call.builder);
  Block *block = call.builder.createBlock(&region, {}, call.unknowns(count),
                                          SmallVector<Location>(count, call.builder.getLoc()));
  call.builder.create<mx::YieldOp>(body(block->getArguments()));
}

/// Imports subgraph `number` with `own[k]` for its variable `variables[k]`, unless that is
/// negative.
Values translateWith(Call &call, size_t number, Values arguments, const Ints &variables,
                     ValueRange own) {
  for (auto [variable, value] : llvm::zip(variables, own))
    if (variable >= 0)
      arguments[variable] = value;
  return translateSubgraph(call, number, arguments);
}

Outputs foreach (Call &call) {
  std::vector<Values> arguments = subgraphArguments(call);
  Ints variables = call.tuple("in_data_locs");
  size_t sequences = variables.size();
  variables.append(call.tuple("in_state_locs", Ints()));
  size_t states = variables.size() - sequences;
  auto stacked = size_t(call.integer("num_out_data"));
  // MXNet 2.0 leaves out the inputs of the states that the body does not read.
  Ints sources = call.tuple("in_state_index", llvm::to_vector<4>(llvm::seq(int64_t(states))));
  size_t outputs = arguments.empty() ? 0 : call.node.subgraphs[0].heads.size();
  if (arguments.empty() || sequences == 0 || stacked > outputs || sources.size() != states ||
      !allBelow(sources, outputs - stacked))
    return malformed(call);

  // The body's outputs in the op's order. An unread state is stacked, and its last row taken.
  Ints order;
  for (int64_t output : llvm::seq(int64_t(outputs)))
    if (!llvm::is_contained(sources, output - int64_t(stacked)))
      order.push_back(output);
  for (int64_t source : sources)
    order.push_back(int64_t(stacked) + source);

  auto op = call.builder.create<mx::ForeachOp>(call.unknowns(order.size()),
                                               call.inputs().take_front(sequences),
                                               call.inputs().slice(sequences, states));
  fill(call, op.getStep(), variables.size(), [&](ValueRange own) -> Values {
    Values results = translateWith(call, 0, arguments[0], variables, own);
    return llvm::map_to_vector(order, [&](int64_t output) { return results[output]; });
  });
  Values results(outputs);
  for (auto [position, output] : llvm::enumerate(order)) {
    results[output] = op.getResult(position);
    if (size_t(output) >= stacked && position < order.size() - states)
      results[output] = call.make<mx::SqueezeOp>(call.slice(results[output], 0, -1, std::nullopt),
                                                 call.builder.getDenseI64ArrayAttr(0));
  }
  return ValueRange(results);
}

Outputs whileLoop(Call &call) {
  std::vector<Values> arguments = subgraphArguments(call);
  Ints inBody = call.tuple("func_var_locs");
  int64_t limit = call.integer("max_iterations");
  int64_t outputs = call.integer("num_out_data") + std::ssize(inBody);
  if (arguments.empty() || !allBelow(inBody, arguments[1].size()) ||
      outputs != std::ssize(call.node.subgraphs[1].heads))
    return malformed(call);

  // The condition sees a state where it reads the same input of the node as the body does.
  std::vector<Ints> bindings = bindSubgraphs(call.node);
  Values states;
  Ints inCondition;
  for (int64_t variable : inBody) {
    states.push_back(arguments[1][variable]);
    inCondition.push_back(bindings[0].rend() -
                          llvm::find(llvm::reverse(bindings[0]), bindings[1][variable]) - 1);
  }
  auto op = call.builder.create<mx::WhileOp>(call.unknowns(outputs), states, limit);
  fill(call, op.getCondition(), states.size(),
       [&](ValueRange own) { return translateWith(call, 0, arguments[0], inCondition, own); });
  fill(call, op.getStep(), states.size(),
       [&](ValueRange own) { return translateWith(call, 1, arguments[1], inBody, own); });
  return ValueRange(op.getResults());
}

Outputs cond(Call &call) {
  std::vector<Values> arguments = subgraphArguments(call);
  if (arguments.empty())
    return malformed(call);
  auto op = call.builder.create<mx::CondOp>(call.unknowns(call.node.subgraphs[1].heads.size()),
                                            translateSubgraph(call, 0, arguments[0]).front());
  for (size_t branch : {1, 2})
    fill(call, op->getRegion(branch - 1), 0,
         [&](ValueRange) { return translateSubgraph(call, branch, arguments[branch]); });
  return ValueRange(op.getResults());
}

std::vector<std::string> controlOutputs(const Node &node) {
  return unnamedOutputs(node.subgraphs.empty() ? 1 : node.subgraphs.back().heads.size());
}

Outputs cachedOp(Call &call) {
  call.ignore({"static_alloc", "static_shape", "inline_limit", "forward_bulk_size",
               "backward_bulk_size", "data_indices", "param_indices", "subgraph", "is_dynamic"});
  return inlined(call);
}

std::vector<std::string> cachedOutputs(const Node &node) {
  return node.subgraphs.empty() ? unnamedOutputs(1) : outputNames(node.subgraphs[0]);
}

const remx_custom_operator *registrationOf(const Node &node) {
  return remx_custom_find(node.find("op_type").value_or("").str().c_str());
}

std::vector<std::string> customOutputs(const Node &node) {
  const remx_custom_operator *found = registrationOf(node);
  if (!found)
    return unnamedOutputs(1);
  return {found->output_names, found->output_names + found->output_count};
}

Outputs custom(Call &call) {
  call.ignoreAll();
  StringRef opType = call.node.find("op_type").value_or("");
  if (!registrationOf(call.node))
    call.refuse(runtime::describeUnregistered(opType));
  SmallVector<StringRef> keys;
  SmallVector<StringRef> values;
  for (const auto &[key, value] : call.node.attributes)
    if (key != "op_type") {
      keys.push_back(key);
      values.push_back(value);
    }
  auto op = call.builder.create<mx::CustomOp>(
      call.unknowns(customOutputs(call.node).size()), opType,
      call.node.inputs.empty() ? ValueRange() : call.inputs(), call.builder.getStrArrayAttr(keys),
      call.builder.getStrArrayAttr(values));
  return ValueRange(op.getResults());
}

} // namespace

Outputs inlined(Call &call) {
  std::vector<Values> arguments = subgraphArguments(call);
  if (arguments.empty())
    return malformed(call);
  return ValueRange(translateSubgraph(call, 0, arguments[0]));
}

std::vector<Operator> controlOperators() {
  return {
      {"_foreach _npx_foreach", foreach, {}, controlOutputs},
      {"_while_loop _npx_while_loop", whileLoop, {}, controlOutputs},
      {"_cond _npx_cond", cond, {}, controlOutputs},
      {"_CachedOp", cachedOp, {}, cachedOutputs},
      {"Custom _npi_Custom", custom, {}, customOutputs},
  };
}

} // namespace remx::mxnet
