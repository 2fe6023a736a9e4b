// The C API: checks arguments, and keeps exceptions on this side.
#include "compiler/cpu/Object.h"
#include "frontends/jit/Calibrate.h"
#include "frontends/jit/Compilation.h"
#include "frontends/jit/Expected.h"
#include "frontends/jit/Features.h"
#include "frontends/jit/GraphJson.h"
#include "frontends/jit/Inspect.h"
#include "frontends/jit/Locks.h"
#include "frontends/jit/Model.h"
#include "runtime/format/File.h"

using namespace remx;
using namespace remx::jit;
using runtime::required;

struct remx_buffer : format::Blob {};

struct remx_model : Model {
  using Model::Model;
};

namespace {

constexpr llvm::StringLiteral objectStage = "object", headerStage = "header";

llvm::ArrayRef<llvm::StringLiteral> allStages() {
  static const auto names = [] {
    auto all = llvm::to_vector(emitStages());
    all.append({objectStage, headerStage});
    return all;
  }();
  return names;
}

template <typename Descriptor>
void fill(Descriptor *info, Descriptor value) {
  value.struct_size = runtime::checkedDescriptor(info, "info").struct_size;
  *info = value;
}

/// The shape of every function that turns a model's path and options into a buffer.
remx_status
makeBuffer(const char *path, const remx_model_options *options, remx_buffer **buffer,
           llvm::function_ref<format::Blob(const std::filesystem::path &, const Options &)> make) {
  return catchAsStatus([&] {
    remx_buffer *&result = required(buffer, "the result");
    result = new remx_buffer{make(&required(path, "path"), parseOptions(options))};
  });
}

Checkpoint locateCheckpoint(const std::filesystem::path &path, const Options &options) {
  Located files = locate(path, options);
  if (auto *module = std::get_if<ModuleFile>(&files))
    throwError(REMX_ERROR_INPUT, "{}: this is already compiled; give the MXNet model instead",
               module->file.name());
  return std::get<Checkpoint>(std::move(files));
}

/// Calls `use` with the model's source, its shapes and calibrated options, under the compiler's
/// lock.
format::Blob withSource(
    const std::filesystem::path &path, Options options,
    llvm::function_ref<format::Blob(const Source &, const Signature &, const Options &)> use) {
  Checkpoint files = locateCheckpoint(path, options);
  auto lock = lockCompiler();
  Source source(std::move(files), options);
  source.requireCompilable();
  Signature signature = source.declaredSignature();
  applyCalibration(source, options);
  return use(source, signature, options);
}

} // namespace

const char *remx_version() { return REMX_VERSION; }
const char *remx_features() {
  static const std::string features = describeFeatures();
  return features.c_str();
}
int32_t remx_abi_version() { return REMX_ABI_VERSION; }

const void *remx_buffer_data(const remx_buffer *buffer) { return buffer->bytes.data(); }
size_t remx_buffer_size(const remx_buffer *buffer) { return buffer->bytes.size(); }
void remx_buffer_free(remx_buffer *buffer) { delete buffer; }

remx_status remx_buffer_save(const remx_buffer *buffer, const char *path) {
  return catchAsStatus([&] {
    format::writeFileAtomically(&required(path, "path"), required(buffer, "buffer").bytes);
  });
}

remx_status remx_compile(const char *path, const remx_model_options *options,
                         remx_buffer **module) {
  return makeBuffer(path, options, module, [](const auto &model, const Options &settings) {
    return withSource(model, settings, compileModule);
  });
}

const char *remx_stage_name(size_t index) {
  return index < allStages().size() ? allStages()[index].data() : nullptr;
}

remx_status remx_emit(const char *path, const remx_model_options *options, const char *stage,
                      remx_buffer **text) {
  return makeBuffer(path, options, text, [&](const auto &model, const Options &settings) {
    if (!llvm::is_contained(allStages(), &required(stage, "stage")))
      throwError(REMX_ERROR_ARGUMENT, "'{}' is not a stage; the stages are {}", stage,
                 llvm::join(allStages(), ", "));
    Options needed = settings;
    // A build makes the header beside the object, and need not calibrate for both.
    if (stage == headerStage)
      needed.samples.reset();
    return withSource(
        model, std::move(needed),
        [&](const Source &source, const Signature &signature, const Options &calibrated) {
          if (stage == headerStage)
            return makeBlob(cpu::headerForObject(settings.name));
          if (stage == objectStage)
            return compileObject(source, signature, calibrated);
          return makeBlob(Compilation(source, signature).emit(calibrated, stage));
        });
  });
}

remx_status remx_inspect(const char *path, const remx_model_options *options, remx_buffer **json) {
  return makeBuffer(path, options, json, [](const auto &model, const Options &settings) {
    Located files = locate(model, settings);
    auto lock = lockCompiler();
    return makeBlob(inspect(std::move(files), settings));
  });
}

remx_status remx_read_graph(const char *path, const remx_model_options *options,
                            remx_buffer **json) {
  return makeBuffer(path, options, json, [](const auto &model, const Options &settings) {
    ModelFile symbol = locateCheckpoint(model, settings).symbol;
    auto lock = lockCompiler();
    return makeBlob(graphAsJson(
        valueOrThrow(mxnet::parseGraph(symbol.text(), symbol.name()), REMX_ERROR_FORMAT)));
  });
}

remx_status remx_find_params(const char *path, const remx_model_options *options,
                             remx_buffer **params) {
  return makeBuffer(path, options, params, [](const auto &model, const Options &settings) {
    return locateParams(model, settings.params).data();
  });
}

remx_status remx_model_load(const char *path, const remx_model_options *options,
                            remx_model **model) {
  return catchAsStatus([&] {
    remx_model *&result = required(model, "model");
    Options settings = parseOptions(options);
    result = new remx_model(locate(&required(path, "path"), settings), settings);
  });
}

remx_status remx_model_load_memory(const void *bytes, size_t size,
                                   const remx_model_options *options, remx_model **model) {
  return catchAsStatus([&] {
    remx_model *&result = required(model, "model");
    Options settings = parseOptions(options);
    const char *start = &required(static_cast<const char *>(bytes), "bytes");
    ModelFile file("model", makeBlob(std::vector(start, start + size)));
    result = new remx_model(locate(file, settings.params), settings);
  });
}

void remx_model_free(remx_model *model) { delete model; }

remx_status remx_model_serialize(const remx_model *model, remx_buffer **bytes) {
  return catchAsStatus([&] {
    remx_buffer *&result = required(bytes, "bytes");
    result = new remx_buffer{required(model, "model").serialize()};
  });
}

remx_status remx_model_describe(const remx_model *model, remx_model_info *info) {
  return catchAsStatus([&] { fill(info, required(model, "model").describe()); });
}

remx_status remx_model_input(const remx_model *model, size_t index, remx_tensor_info *info) {
  return catchAsStatus([&] { fill(info, required(model, "model").describeInput(index)); });
}

remx_status remx_model_module(const remx_model *model, const remx_module **module) {
  return catchAsStatus(
      [&] { required(module, "module") = required(model, "model").firstModule().get(); });
}

remx_status remx_model_run(remx_model *model, const remx_input *inputs, size_t inputCount,
                           remx_tensor **outputs, size_t outputCount,
                           const remx_run_options *options) {
  return catchAsStatus([&] {
    if (outputCount > 0)
      std::fill_n(&required(outputs, "outputs"), outputCount, nullptr);
    required(model, "model").run({inputs, inputCount}, {outputs, outputCount}, options);
  });
}
