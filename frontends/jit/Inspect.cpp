#include "frontends/jit/Inspect.h"

#include "frontends/jit/Calibrate.h"
#include "frontends/jit/JsonText.h"
#include "frontends/jit/Layers.h"
#include "runtime/format/Reader.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace remx::jit {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;

template <typename Range, typename Describe>
Array listOf(const Range &range, Describe describe) {
  return Array(llvm::map_range(range, describe));
}

Array linesOf(llvm::StringRef report) {
  llvm::SmallVector<llvm::StringRef> lines;
  report.split(lines, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return listOf(lines, jsonText);
}

Value extent(llvm::StringRef expression) {
  int64_t number = 0;
  return expression.getAsInteger(10, number) ? jsonText(expression) : number;
}

Value tensor(llvm::StringRef name, std::optional<format::DType> type, Value shape) {
  return Object{{"name", jsonText(name)},
                {"dtype", type ? Value(format::dtypeName(*type)) : nullptr},
                {"shape", std::move(shape)}};
}

/// For a LayerOutput or an mxnet::Input.
template <typename Tensor>
Value graphTensor(const Tensor &value) {
  auto extentOf = [](const nn::Expr &expression) { return extent(expression.str()); };
  return tensor(value.name, value.type,
                value.shape ? Value(listOf(*value.shape, extentOf)) : nullptr);
}

Value moduleTensor(const format::TensorInfo &value) {
  return tensor(value.name, value.type, listOf(value.shape, extent));
}

Value markIfCsr(Value input, bool isCsr) {
  if (isCsr)
    (*input.getAsObject())["storage"] = "csr";
  return input;
}

Value graphInput(const mxnet::Input &input) { return markIfCsr(graphTensor(input), input.isCsr); }

Value describeLayer(const Layer &layer) {
  auto describeInput = [](const LayerInput &input) -> Value {
    return Object{{"name", jsonText(input.name)}, {"layer", input.layer}};
  };
  return Object{{"name", jsonText(layer.name)},
                {"operator", jsonText(layer.op)},
                {"inputs", listOf(layer.inputs, describeInput)},
                {"outputs", listOf(layer.outputs, graphTensor<LayerOutput>)},
                {"flops", layer.flops}};
}

Value describeStep(const format::StepInfo &step) {
  return Object{{"layers", jsonText(step.layers)},
                {"algorithm", jsonText(step.algorithm)},
                {"flops", step.flops}};
}

Value describeCalibration(const CalibrationReport &report) {
  auto describeOutput = [](const CalibrationReport::OutputError &output) -> Value {
    return Object{{"name", jsonText(output.name)},
                  {"error", std::isfinite(output.error) ? Value(output.error) : nullptr}};
  };
  return Object{{"quantized",
                 listOf(report.quantized, [](const InputLimits &x) { return jsonText(x.layer); })},
                {"sensitive", listOf(report.sensitive, jsonText)},
                {"samples", report.samples},
                {"held_out", report.heldOut},
                {"outputs", listOf(report.outputs, describeOutput)}};
}

Value describeGraph(const Source &source, const Options &options) {
  const Checkpoint &files = source.files();
  Survey survey = surveyLayers(source);
  Object hints;
  for (const auto &[name, value] : survey.hints)
    hints[name] = value;
  Object description{{"kind", "graph"},
                     {"symbol", jsonText(files.symbol.name())},
                     {"params", files.params ? jsonText(files.params->name()) : nullptr},
                     {"epoch", files.epoch},
                     {"inputs", listOf(source.inputs(), graphInput)},
                     {"outputs", listOf(survey.outputs, graphTensor<LayerOutput>)},
                     {"weights", listOf(survey.weights, graphTensor<LayerOutput>)},
                     {"layers", listOf(survey.layers, describeLayer)},
                     {"parameters", survey.parameters},
                     {"flops", survey.flops},
                     {"hints", std::move(hints)},
                     {"unsupported", linesOf(source.unsupported())},
                     {"problems", linesOf(source.weightProblems() + "\n" + survey.shapeProblems)}};
  if (options.samples) {
    source.requireCompilable();
    CalibrationReport report = calibrate(source, options);
    options.notice(report.summary());
    description["calibration"] = describeCalibration(report);
  }
  return description;
}

/// Reads the file without loading it, so that a module for another CPU can be described.
Value describeModule(const ModelFile &file) {
  std::vector<format::ModuleView> modules =
      withErrorSource(file.name(), [&] { return format::readModules(file.data().bytes); });
  const format::ModuleView &module = modules.front();
  Array others;
  for (const format::ModuleView &other : llvm::drop_begin(modules))
    others.push_back(jsonText(other.manifest.cpu + " (" + other.manifest.architecture + ")"));
  std::set<std::string> libraries;
  for (const format::ModuleView &each : modules)
    libraries.insert(each.manifest.libraries.begin(), each.manifest.libraries.end());
  const format::Manifest &manifest = module.manifest;
  Array inputs;
  for (auto [position, input] : llvm::enumerate(manifest.inputs))
    inputs.push_back(markIfCsr(moduleTensor(input),
                               llvm::is_contained(manifest.sparseInputs, int64_t(position))));
  int64_t flops = 0;
  for (const format::StepInfo &step : manifest.steps)
    flops += step.flops;
  return Object{{"kind", "module"},
                {"module", jsonText(file.name())},
                {"architecture", jsonText(manifest.architecture)},
                {"cpu", jsonText(manifest.cpu)},
                {"other_targets", std::move(others)},
                {"features", listOf(manifest.features, jsonText)},
                {"libraries", listOf(libraries, jsonText)},
                {"inputs", std::move(inputs)},
                {"outputs", listOf(manifest.outputs, moduleTensor)},
                {"guards", listOf(manifest.guards, jsonText)},
                {"steps", listOf(manifest.steps, describeStep)},
                {"flops", flops},
                {"code_bytes", module.code.size()},
                {"weight_bytes", module.weights.size()}};
}

} // namespace

std::string inspect(Located files, const Options &options) {
  if (auto *checkpoint = std::get_if<Checkpoint>(&files))
    return llvm::formatv("{0}", describeGraph(Source(std::move(*checkpoint), options), options));
  const ModelFile &module = std::get<ModuleFile>(files).file;
  requireOptionsFitModule(options, module.name());
  return llvm::formatv("{0}", describeModule(module));
}

} // namespace remx::jit
