#include "frontends/jit/Source.h"

#include "frontends/arrays/Params.h"
#include "frontends/jit/Digest.h"
#include "frontends/jit/Expected.h"
#include "runtime/format/Identify.h"

#include "llvm/Support/JSON.h"

#include <fmt/ranges.h>

namespace remx::jit {
namespace {

/// An element of SageMaker's `model-shapes.json`.
struct StoredShape {
  std::string name;
  std::vector<int64_t> shape;
};

bool fromJSON(const llvm::json::Value &value, StoredShape &stored, llvm::json::Path path) {
  llvm::json::ObjectMapper object(value, path);
  return object && object.map("name", stored.name) && object.map("shape", stored.shape);
}

std::vector<std::string> declaredInputs(const Options &options) {
  std::vector<std::string> names = options.inputs;
  llvm::append_range(names, options.sparse);
  for (const mxnet::NamedShape &shape : options.shapes)
    names.push_back(shape.name);
  for (const NamedType &type : options.types)
    names.push_back(type.name);
  llvm::erase(names, "");
  llvm::sort(names);
  names.erase(llvm::unique(names), names.end());
  return names;
}

} // namespace

Source::Source(Checkpoint files, const Options &options, const format::DiskCache &cache)
    : checkpoint(std::move(files)), hints(options.hints) {
  if (checkpoint.epoch && !options.params.epoch && options.params.path.empty())
    options.notice(fmt::format("using epoch {}, {}", *checkpoint.epoch, checkpoint.params->name()));
  const ModelFile &symbol = checkpoint.symbol;
  auto whole = valueOrThrow(mxnet::parseGraph(symbol.text(), symbol.name()), REMX_ERROR_FORMAT);
  cutGraph = valueOrThrow(mxnet::selectOutputs(whole, options.outputs), REMX_ERROR_INPUT);
  graphDigest = digest(fmt::format("{} {}", digest(symbol.text()), options.outputs));
  checkSupport(cache);
  findInputs(options);
  applyStoredShapes();
  applyOptions(options);
}

void Source::checkSupport(const format::DiskCache &cache) {
  std::string key = digest(compilerDigest() + graphDigest);
  if (cache.find(key))
    return;
  unsupportedReport = llvm::toString(mxnet::checkSupported(cutGraph));
  if (unsupportedReport.empty())
    cache.store(key, {});
}

void Source::findInputs(const Options &options) {
  std::vector<std::string> declared = declaredInputs(options);
  // Without weights, the only possible failure is a name that the graph lacks.
  graphInputs = valueOrThrow(mxnet::findInputs(cutGraph, nullptr, declared), REMX_ERROR_INPUT);
  try {
    mxnet::Params params = readParams();
    graphInputs = valueOrThrow(mxnet::findInputs(cutGraph, &params, declared), REMX_ERROR_FORMAT);
  } catch (const Error &error) {
    weightsReport = checkpoint.params ? error.what() : checkpoint.whyNoParams;
  }
}

void Source::applyStoredShapes() {
  if (!checkpoint.shapes)
    return;
  llvm::StringRef text = checkpoint.shapes->text();
  text.consume_front("\xEF\xBB\xBF");
  auto stored = withErrorSource(checkpoint.shapes->name(), [&] {
    return valueOrThrow(llvm::json::parse<std::vector<StoredShape>>(text), REMX_ERROR_FORMAT);
  });
  // The file may also list a label, which is not an input here.
  for (const auto &[name, shape] : stored)
    for (mxnet::Input &input : graphInputs)
      if (input.name == name && llvm::all_of(shape, [](int64_t extent) { return extent > 0; }))
        input.shape = nn::Shape(shape.begin(), shape.end());
}

void Source::applyOptions(const Options &options) {
  std::vector<std::string> names = inputNames();
  for (const auto &[name, shape] : options.shapes)
    graphInputs[inputIndex(names, name)].shape = shape;
  for (const auto &[name, type] : options.types)
    graphInputs[inputIndex(names, name)].type = type;
  for (const std::string &name : options.sparse)
    graphInputs[inputIndex(names, name)].isCsr = true;
  for (const auto &[name, value] : hints) {
    auto usesName = [&](const mxnet::Input &input) {
      return input.shape && llvm::is_contained(*input.shape, nn::Expr::symbol(name));
    };
    if (llvm::none_of(graphInputs, usesName))
      throwError(REMX_ERROR_ARGUMENT, "there is a hint for '{}', but no shape has that name", name);
  }
}

std::vector<std::string> Source::inputNames() const {
  std::vector<std::string> names;
  for (const mxnet::Input &input : graphInputs)
    names.push_back(input.name);
  return names;
}

void Source::requireCompilable() const {
  std::string report = llvm::StringRef(unsupportedReport + "\n" + weightsReport).trim().str();
  if (!report.empty())
    throw Error(unsupportedReport.empty() ? REMX_ERROR_FORMAT : REMX_ERROR_UNSUPPORTED, report);
}

Signature Source::declaredSignature() const {
  std::vector<nn::Shape> shapes;
  std::vector<std::string> shapeless;
  std::vector<size_t> sparse;
  for (const mxnet::Input &input : graphInputs) {
    if (input.isCsr)
      sparse.push_back(shapes.size());
    if (input.shape)
      shapes.push_back(*input.shape);
    else
      shapeless.push_back(input.name);
  }
  if (!shapeless.empty())
    throwError(REMX_ERROR_INPUT, "{}: no shape is known for {}; give one, as in {}=1,3,224,224",
               cutGraph.fileName, fmt::join(shapeless, ", "), shapeless.front());
  return {std::move(shapes), hints, std::move(sparse)};
}

mxnet::Params Source::readParams() const {
  if (!checkpoint.params)
    return {};
  const ModelFile &file = *checkpoint.params;
  mxnet::Params params = arrays::readParams(file.data(), file.name());
  for (arrays::NamedArray &weight : params)
    weight.array.data = file.lease(std::move(weight.array.data));
  return params;
}

mxnet::ImportOptions Source::importOptions() const {
  mxnet::ImportOptions options{.hints = hints};
  for (const mxnet::Input &input : graphInputs) {
    options.types[input.name] = input.type;
    if (input.shape)
      options.shapes[input.name] = *input.shape;
  }
  return options;
}

std::string Source::computeDigest() const {
  std::string text = graphDigest;
  if (checkpoint.params) {
    // The lease ends with this statement, so hashing leaves no pages resident.
    const ModelFile &file = *checkpoint.params;
    text += digest(format::asText(file.lease(file.data()).bytes));
  }
  for (const mxnet::Input &input : graphInputs)
    text += fmt::format("{:?}{}", input.name, format::dtypeName(input.type));
  return digest(text);
}

} // namespace remx::jit
