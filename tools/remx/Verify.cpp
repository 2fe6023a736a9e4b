// remx verify
#include "frontends/arrays/Params.h"
#include "frontends/jit/JsonText.h"
#include "tools/remx/Compare.h"
#include "tools/remx/Description.h"
#include "tools/remx/Evaluate.h"
#include "tools/remx/Terminal.h"

#include "llvm/ADT/StringMap.h"

#include <fmt/ranges.h>

namespace remx::tools {
namespace {

using arrays::NamedArray;

struct Verdict {
  std::string name;
  Comparison comparison;

  bool differs() const { return !comparison.difference.empty(); }
};

/// The names under which `remx run` would save the model's outputs.
std::vector<std::string> savedNames(const Description &model) {
  std::vector<NamedArray> outputs;
  for (const Description &output : model["outputs"].items())
    outputs.push_back({output["name"].text()});
  makeNamesUnique(outputs);
  std::vector<std::string> names;
  std::ranges::transform(outputs, std::back_inserter(names), &NamedArray::name);
  return names;
}

/// Arrays without names stand for the outputs in order, and `fc1` for `fc1_output`.
void nameAfterOutputs(std::vector<NamedArray> &expected, const std::vector<std::string> &outputs,
                      const std::string &file) {
  bool byPosition = llvm::all_of(expected, [](auto &array) { return isPlaceholder(array.name); });
  if (expected.empty() || (byPosition && expected.size() != outputs.size()))
    throwError(REMX_ERROR_INPUT, "{}: it holds {} arrays without names, but the outputs are {}",
               file, expected.size(), fmt::join(outputs, ", "));
  for (auto [position, array] : llvm::enumerate(expected)) {
    if (byPosition)
      array.name = outputs[position];
    else if (!llvm::is_contained(outputs, array.name) &&
             llvm::is_contained(outputs, array.name + "_output"))
      array.name += "_output";
  }
}

/// An error spreads forwards, so the first layer that differs is where to look.
void sortInGraphOrder(std::vector<NamedArray> &expected, const Description &model) {
  llvm::StringMap<size_t> positions;
  for (auto [position, layer] : llvm::enumerate(model["layers"].items())) {
    positions.try_emplace(layer["name"].text(), position + 1);
    for (const Description &output : layer["outputs"].items())
      positions.try_emplace(output["name"].text(), position + 1);
  }
  std::ranges::stable_sort(expected, {}, [&](auto &array) { return positions.lookup(array.name); });
}

std::vector<Verdict> check(const Arguments &arguments) {
  std::vector<NamedArray> inputs = loadInputs(arguments.inputs);
  std::vector<NamedArray> expected = arrays::readParams(arguments.expected);
  ModelOptions options = withInputs(arguments.options, inputs);
  Description model = Description::of(arguments.model, options);
  std::vector<std::string> names = savedNames(model);
  nameAfterOutputs(expected, names, arguments.expected);
  sortInGraphOrder(expected, model);

  // The model runs as it would in service, unless inner layers are wanted or outputs are not.
  auto isOutput = [&](const NamedArray &array) { return llvm::is_contained(names, array.name); };
  auto inner = llvm::find_if_not(expected, isOutput);
  bool isModule = model["kind"].text() == "module";
  if (isModule && inner != expected.end())
    throwError(REMX_ERROR_INPUT,
               "{}: the module computes only {}; to check '{}', verify the MXNet model",
               arguments.model, fmt::join(names, ", "), inner->name);
  if (!isModule && (inner != expected.end() || expected.size() < names.size())) {
    names.clear();
    std::ranges::transform(expected, std::back_inserter(names), &NamedArray::name);
    options.outputs = names;
  }

  std::vector<NamedArray> actual =
      evaluate(Model::load(arguments.model, options), inputs, arguments.threads);
  if (actual.size() != names.size())
    throwError(REMX_ERROR_INPUT,
               "{}: one of its names is a layer with several outputs; name the "
               "output itself, as in split_output0",
               arguments.expected);
  std::vector<Verdict> verdicts;
  for (const auto &[name, array] : expected) {
    const NamedArray &result = actual[llvm::find(names, name) - names.begin()];
    verdicts.push_back({name, compare(result.array, array, arguments.tolerance)});
  }
  return verdicts;
}

void printVerdicts(const std::vector<Verdict> &verdicts, const Verdict *first, double tolerance) {
  Table table("<<><");
  for (const Verdict &verdict : verdicts) {
    const auto &[error, difference] = verdict.comparison;
    table.add({verdict.differs() ? "DIFFERS" : "ok", verdict.name,
               error ? fmt::format("{:.1e}", *error) : "", difference});
  }
  table.print();
  if (first)
    fmt::print("the first layer that differs is {}\n", printable(first->name));
  else
    fmt::print("everything matches within {:g}\n", tolerance);
}

llvm::json::Value asJson(const std::vector<Verdict> &verdicts, const Verdict *first,
                         double tolerance) {
  llvm::json::Array layers;
  for (const Verdict &verdict : verdicts)
    layers.push_back(llvm::json::Object{
        {"name", jsonText(verdict.name)},
        {"matches", !verdict.differs()},
        {"error", verdict.comparison.error},
        {"difference", verdict.differs() ? jsonText(verdict.comparison.difference) : nullptr}});
  return llvm::json::Object{{"matches", !first},
                            {"first_difference", first ? jsonText(first->name) : nullptr},
                            {"tolerance", tolerance},
                            {"layers", std::move(layers)}};
}

} // namespace

ExitStatus verifyCommand(const Arguments &arguments) {
  std::vector<Verdict> verdicts = check(arguments);
  auto found = std::ranges::find_if(verdicts, &Verdict::differs);
  const Verdict *first = found == verdicts.end() ? nullptr : &*found;
  if (arguments.json)
    printJson(asJson(verdicts, first, arguments.tolerance));
  else
    printVerdicts(verdicts, first, arguments.tolerance);
  return first ? BadModelOrInput : Done;
}

} // namespace remx::tools
