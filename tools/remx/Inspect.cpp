// remx inspect
#include "tools/remx/Commands.h"
#include "tools/remx/Description.h"
#include "tools/remx/Terminal.h"

#include <fmt/ranges.h>

namespace remx::tools {
namespace {

std::string joined(const Description &list) {
  std::vector<std::string> texts;
  for (const Description &item : list.items())
    texts.push_back(item.text());
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string shapeOf(const Description &tensor) {
  return tensor["shape"] ? "(" + joined(tensor["shape"]) + ")" : "?";
}

std::string costOf(const Description &part) {
  return part["flops"].number() > 0 ? formatCount(part["flops"].number()) : "";
}

void printInterface(const Description &model) {
  Table table("<<<<");
  for (auto [label, key] : {std::pair("input", "inputs"), std::pair("output", "outputs")})
    for (const Description &tensor : model[key].items())
      table.add({label, tensor["name"].text(), tensor["dtype"].text(),
                 shapeOf(tensor) + (tensor["storage"] ? " " + tensor["storage"].text() : "")});
  fmt::print("\n");
  table.print();
}

void printList(const char *heading, const Description &lines) {
  if (!lines.items().empty())
    fmt::print("\n{}:\n", heading);
  for (const Description &line : lines.items())
    fmt::print("  {}\n", printable(line.text()));
}

std::string totalCost(const Description &model) {
  if (!model["flops"])
    return "unknown";
  std::vector<std::string> hints;
  if (model["hints"])
    for (const auto &[name, value] : *model["hints"].json().getAsObject())
      hints.push_back(fmt::format("{}={}", name.str(), *value.getAsInteger()));
  llvm::sort(hints);
  return fmt::format("{}{}{}", formatCount(model["flops"].number(), "FLOP"),
                     hints.empty() ? "" : " at ", fmt::join(hints, ", "));
}

void printGraph(const Description &model) {
  Table layers("<<<>");
  layers.add({"layer", "operator", "shape", "FLOP"});
  for (const Description &layer : model["layers"].items()) {
    std::vector<Description> outputs = layer["outputs"].items();
    std::string more = outputs.size() > 1 ? fmt::format(" and {} more", outputs.size() - 1) : "";
    layers.add({layer["name"].text(), layer["operator"].text(), shapeOf(outputs.front()) + more,
                costOf(layer)});
  }
  layers.print();
  printInterface(model);

  Table summary("<<");
  summary.add({"graph", model["symbol"].text()});
  summary.add({"weights", model["params"] ? model["params"].text() : "none"});
  if (model["epoch"])
    summary.add({"epoch", model["epoch"].text()});
  summary.add(
      {"parameters", model["parameters"] ? formatCount(model["parameters"].number()) : "unknown"});
  summary.add({"cost", totalCost(model)});
  fmt::print("\n");
  summary.print();
  printList("unsupported", model["unsupported"]);
  printList("problems", model["problems"]);
}

void printModule(const Description &model) {
  Table steps("<><");
  steps.add({"algorithm", "FLOP", "layers"});
  for (const Description &step : model["steps"].items())
    steps.add({step["algorithm"].text(), costOf(step), step["layers"].text()});
  steps.print();
  printInterface(model);

  Table summary("<<");
  summary.add({"cpu", model["cpu"].text() + " (" + model["architecture"].text() + ")"});
  summary.add({"features", joined(model["features"])});
  summary.add(
      {"libraries", model["libraries"].items().empty() ? "none" : joined(model["libraries"])});
  summary.add({"code", formatCount(model["code_bytes"].number(), "B")});
  summary.add({"weights", formatCount(model["weight_bytes"].number(), "B")});
  summary.add({"cost", totalCost(model)});
  fmt::print("\n");
  summary.print();
  printList("guards", model["guards"]);
}

} // namespace

ExitStatus inspectCommand(const Arguments &arguments) {
  Description model = Description::of(arguments.model, arguments.options);
  if (arguments.json)
    printJson(model.json());
  else if (model["kind"].text() == "graph")
    printGraph(model);
  else
    printModule(model);
  return Done;
}

} // namespace remx::tools
