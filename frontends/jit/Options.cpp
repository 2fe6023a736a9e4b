#include "frontends/jit/Options.h"

#include "compiler/Device.h"
#include "frontends/jit/Expected.h"
#include "frontends/jit/ModelFile.h"
#include "runtime/core/Descriptors.h"
#include "runtime/format/DType.h"
#include "runtime/format/DeviceName.h"
#include "runtime/format/File.h"

#include <fmt/ranges.h>

namespace remx::jit {
namespace {

std::vector<std::string> toVector(const char *const *list) {
  std::vector<std::string> items;
  for (; list && *list; ++list)
    items.emplace_back(*list);
  return items;
}

/// Splits `name=value`. The name may contain anything, or be absent.
std::pair<std::string, std::string> splitNamed(const std::string &text) {
  size_t equals = text.rfind('=');
  if (equals == std::string::npos)
    return {"", text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

NamedType parseType(const std::string &text) {
  auto [name, typeName] = splitNamed(text);
  if (auto type = format::dtypeFromName(typeName))
    return {name, *type};
  throwError(REMX_ERROR_ARGUMENT, "'{}' is not a type; the types are {}", typeName,
             fmt::join(llvm::map_range(format::dtypes, [](auto type) { return type.name; }), ", "));
}

Hints::value_type parseHint(const std::string &text) {
  auto [name, number] = splitNamed(text);
  int64_t value = 0;
  if (name.empty() || llvm::StringRef(number).getAsInteger(10, value) || value <= 0)
    throwError(REMX_ERROR_ARGUMENT, "'{}' is not a hint; write a name and a size, as in h=480",
               text);
  return {name, value};
}

std::string parseIdentifier(const std::string &text) {
  auto isAllowed = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (text.empty() || llvm::isDigit(text[0]) || !llvm::all_of(text, isAllowed))
    throwError(REMX_ERROR_ARGUMENT, "the name '{}' is not a C identifier", text);
  return text;
}

void chooseDevice(const remx_model_options &given, Options &options) {
  options.device = format::parseDevice(given.device);
  bool isGpu = options.device != REMX_CPU;
  if (given.target && isGpu != (options.compile.target == cudaTargetName))
    throwError(REMX_ERROR_ARGUMENT, "the target {} is not for the device {}", given.target,
               given.device);
  if (isGpu)
    options.compile.target = cudaTargetName;
}

void parseCompileOptions(const remx_model_options &given, CompileOptions &options) {
  if (given.target)
    options.target = given.target;
  if (given.libraries)
    options.libraries = given.libraries;
  if (given.precision)
    options.precision = given.precision;
}

void readSamples(const remx_model_options &given, Options &options) {
  if (given.calibrate && given.calibrate_bytes)
    throwError(REMX_ERROR_ARGUMENT, "the samples must be a file or bytes, not both");
  if (bool hasSamples = given.calibrate || given.calibrate_bytes;
      hasSamples != (options.compile.precision == "int8"))
    throwError(REMX_ERROR_ARGUMENT, "{}",
               hasSamples
                   ? "only the precision int8 is calibrated"
                   : "the precision int8 needs samples to calibrate with; a graph that MXNet "
                     "has quantised needs neither option");
  // The session hashes and reads them at different times, and the file may change between.
  auto copy = [](std::span<const std::byte> bytes) {
    return makeBlob(std::vector(bytes.begin(), bytes.end()));
  };
  if (given.calibrate) {
    options.samplesName = given.calibrate;
    options.samples = copy(format::mapFile(given.calibrate).bytes);
  } else if (given.calibrate_bytes) {
    options.samples =
        copy({static_cast<const std::byte *>(given.calibrate_bytes), given.calibrate_size});
  }
}

} // namespace

Options parseOptions(const remx_model_options *given) {
  Options options;
  if (const char *force = std::getenv("REMX_FORCE"))
    options.compile.force = force;
  if (!given)
    return options;
  runtime::checkedDescriptor(given, "options", offsetof(remx_model_options, sparse));
  remx_model_options whole = runtime::widenDescriptor(given, given->struct_size);
  given = &whole;
  if (given->params && given->epoch)
    throwError(REMX_ERROR_ARGUMENT, "both params and epoch choose the weights; give only one");

  if (given->symbol_bytes ? given->params || given->epoch : given->params_bytes != nullptr)
    throwError(REMX_ERROR_ARGUMENT, "the graph and the weights must both be files, or both bytes");

  if (given->symbol_bytes)
    options.symbolBytes = {static_cast<const std::byte *>(given->symbol_bytes), given->symbol_size};
  if (given->params_bytes)
    options.paramsBytes = {static_cast<const std::byte *>(given->params_bytes), given->params_size};
  if (given->params)
    options.params.path = given->params;
  if (given->epoch)
    options.params.epoch = *given->epoch;
  options.outputs = toVector(given->outputs);
  options.inputs = toVector(given->inputs);
  options.sparse = toVector(given->sparse);
  for (const std::string &text : toVector(given->shapes))
    options.shapes.push_back(valueOrThrow(mxnet::parseNamedShape(text), REMX_ERROR_ARGUMENT));
  for (const std::string &text : toVector(given->dtypes))
    options.types.push_back(parseType(text));
  for (const std::string &text : toVector(given->hints))
    options.hints.insert(parseHint(text));

  parseCompileOptions(*given, options.compile);
  if (options.targets().size() > 1 && llvm::is_contained(options.targets(), cudaTargetName))
    throwError(REMX_ERROR_ARGUMENT, "a list of targets can name only CPUs");
  if (given->name)
    options.name = parseIdentifier(given->name);
  if (given->device)
    chooseDevice(*given, options);
  if (std::string problem = problemWithLibraries(options.compile); !problem.empty())
    throw Error(REMX_ERROR_ARGUMENT, problem);
  if (std::string problem = problemWithPrecision(options.compile); !problem.empty())
    throw Error(REMX_ERROR_UNSUPPORTED, problem);
  readSamples(*given, options);
  void *context = given->context;
  if (auto *tell = given->notice)
    options.notice = [=](const std::string &message) { tell(context, message.c_str()); };
  if (auto *report = given->progress) {
    options.compile.progress = [=](llvm::StringRef stage) { report(context, stage.str().c_str()); };
    options.finished = [=] { report(context, nullptr); };
  }
  return options;
}

void requireOptionsFitModule(const Options &options, const std::string &moduleName) {
  const CompileOptions defaults;
  std::pair<const char *, bool> given[] = {
      {"params", !options.params.path.empty()},
      {"epoch", options.params.epoch.has_value()},
      {"outputs", !options.outputs.empty()},
      {"dtypes", !options.types.empty()},
      {"sparse inputs", !options.sparse.empty()},
      {"target",
       options.compile.target != defaults.target && options.device.value_or(REMX_CPU) == REMX_CPU},
      {"libraries", options.compile.libraries != defaults.libraries},
      {"precision", options.compile.precision != defaults.precision}};
  for (auto [name, isGiven] : given)
    if (isGiven)
      throwError(REMX_ERROR_ARGUMENT, "{}: this is a compiled module, so its {} cannot be chosen",
                 moduleName, name);
}

size_t inputIndex(llvm::ArrayRef<std::string> names, llvm::StringRef name) {
  if (name.empty() && names.size() != 1)
    throwError(REMX_ERROR_INPUT, "the model's inputs are {}, so each shape and type needs a name",
               fmt::join(names, ", "));
  const auto *found = name.empty() ? names.begin() : llvm::find(names, name);
  if (found == names.end())
    throwError(REMX_ERROR_INPUT, "the model has no input '{}'; its inputs are {}", name.str(),
               fmt::join(names, ", "));
  return found - names.begin();
}

} // namespace remx::jit
