// RAII over compiler.h, whose ownership and thread rules apply. Failures throw remx::Error.
#pragma once

#include "remx/compiler.h"
#include "remx/runtime.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace remx {

class Buffer {
public:
  /// Takes ownership of `buffer`.
  explicit Buffer(remx_buffer *buffer) noexcept : handle(buffer) {}

  std::string_view text() const {
    return {static_cast<const char *>(remx_buffer_data(get())), remx_buffer_size(get())};
  }
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(text())); }
  void save(const std::filesystem::path &path) const {
    throwIfFailed(remx_buffer_save(get(), path.c_str()));
  }

  remx_buffer *get() const noexcept { return handle.get(); }

private:
  struct Free {
    void operator()(remx_buffer *buffer) const { remx_buffer_free(buffer); }
  };
  std::unique_ptr<remx_buffer, Free> handle;
};

/// The fields of `remx_model_options`. An empty one takes the default.
struct ModelOptions {
  std::string params;
  std::optional<int64_t> epoch;
  std::vector<std::string> outputs, inputs, shapes, hints, dtypes;
  std::string device, precision, libraries, target;
  void (*progress)(void *context, const char *stage) = nullptr;
  void (*notice)(void *context, const char *message) = nullptr;
  void *context = nullptr;
  std::vector<std::string> sparse;
  std::span<const std::byte> symbolBytes, paramsBytes;
  std::string name;
  std::string calibrate;
  std::span<const std::byte> calibrateBytes;
};

namespace detail {

/// Calls `create(options, &handle)` with the C form of `options`, and returns the handle.
template <typename Handle, typename Create>
Handle *createWith(const ModelOptions &options, Create create) {
  auto text = [](const std::string &value) { return value.empty() ? nullptr : value.c_str(); };
  auto list = [](const std::vector<std::string> &values) {
    std::vector<const char *> pointers(values.size() + 1);
    for (size_t i = 0; i < values.size(); ++i)
      pointers[i] = values[i].c_str();
    return pointers;
  };
  auto outputs = list(options.outputs), inputs = list(options.inputs),
       shapes = list(options.shapes), hints = list(options.hints), dtypes = list(options.dtypes),
       sparse = list(options.sparse);
  remx_model_options raw{.struct_size = sizeof raw,
                         .params = text(options.params),
                         .epoch = options.epoch ? &*options.epoch : nullptr,
                         .outputs = outputs.data(),
                         .inputs = inputs.data(),
                         .shapes = shapes.data(),
                         .hints = hints.data(),
                         .dtypes = dtypes.data(),
                         .device = text(options.device),
                         .precision = text(options.precision),
                         .libraries = text(options.libraries),
                         .target = text(options.target),
                         .progress = options.progress,
                         .notice = options.notice,
                         .context = options.context,
                         .sparse = sparse.data(),
                         .symbol_bytes = options.symbolBytes.data(),
                         .symbol_size = options.symbolBytes.size(),
                         .params_bytes = options.paramsBytes.data(),
                         .params_size = options.paramsBytes.size(),
                         .name = text(options.name),
                         .calibrate = text(options.calibrate),
                         .calibrate_bytes = options.calibrateBytes.data(),
                         .calibrate_size = options.calibrateBytes.size()};
  Handle *handle = nullptr;
  throwIfFailed(create(&raw, &handle));
  return handle;
}

template <typename Handle>
Handle *createWith(const ModelOptions &options, const std::filesystem::path &path,
                   remx_status (*create)(const char *, const remx_model_options *, Handle **)) {
  return createWith<Handle>(
      options, [&](auto *raw, auto **made) { return create(path.c_str(), raw, made); });
}

} // namespace detail

inline Buffer compileModel(const std::filesystem::path &path, const ModelOptions &options = {}) {
  return Buffer(detail::createWith(options, path, remx_compile));
}

inline std::vector<std::string> stageNames() {
  std::vector<std::string> names;
  while (const char *name = remx_stage_name(names.size()))
    names.emplace_back(name);
  return names;
}

inline Buffer emitStage(const std::filesystem::path &path, const std::string &stage,
                        const ModelOptions &options = {}) {
  return Buffer(detail::createWith<remx_buffer>(options, [&](auto *raw, auto **made) {
    return remx_emit(path.c_str(), raw, stage.c_str(), made);
  }));
}

inline Buffer inspectModel(const std::filesystem::path &path, const ModelOptions &options = {}) {
  return Buffer(detail::createWith(options, path, remx_inspect));
}

inline Buffer readGraph(const std::filesystem::path &path, const ModelOptions &options = {}) {
  return Buffer(detail::createWith(options, path, remx_read_graph));
}

inline Buffer findParams(const std::filesystem::path &path, const ModelOptions &options = {}) {
  return Buffer(detail::createWith(options, path, remx_find_params));
}

class Model {
public:
  /// Takes ownership of `model`.
  explicit Model(remx_model *model) noexcept : handle(model) {}

  static Model load(const std::filesystem::path &path, const ModelOptions &options = {}) {
    return Model(detail::createWith(options, path, remx_model_load));
  }

  static Model load(std::span<const std::byte> bytes, const ModelOptions &options = {}) {
    return Model(detail::createWith<remx_model>(options, [&](auto *raw, auto **made) {
      return remx_model_load_memory(bytes.data(), bytes.size(), raw, made);
    }));
  }

  Buffer serialize() const {
    remx_buffer *bytes = nullptr;
    throwIfFailed(remx_model_serialize(get(), &bytes));
    return Buffer(bytes);
  }

  remx_model_info info() const {
    remx_model_info summary{};
    summary.struct_size = sizeof summary;
    throwIfFailed(remx_model_describe(get(), &summary));
    return summary;
  }

  std::vector<remx_tensor_info> inputs() const {
    std::vector<remx_tensor_info> infos(info().input_count);
    for (size_t i = 0; i < infos.size(); ++i) {
      infos[i].struct_size = sizeof infos[i];
      throwIfFailed(remx_model_input(get(), i, &infos[i]));
    }
    return infos;
  }

  std::vector<std::string> inputNames() const {
    std::vector<std::string> names;
    for (const remx_tensor_info &input : inputs())
      names.emplace_back(input.name);
    return names;
  }

  std::vector<std::string> outputNames() const {
    remx_model_info summary = info();
    return {summary.output_names, summary.output_names + summary.output_count};
  }

  /// Lives as long as the model.
  const remx_module *firstModule() const {
    const remx_module *module = nullptr;
    throwIfFailed(remx_model_module(get(), &module));
    return module;
  }

  /// Zero threads means every CPU that the process may use.
  std::vector<Tensor> run(std::span<const remx_input> inputs, int threads = 0) const {
    remx_run_options settings{sizeof settings, threads, nullptr, REMX_CPU};
    std::vector<remx_tensor *> made(info().output_count);
    std::vector<Tensor> results;
    results.reserve(made.size()); // Nothing may throw between the run and taking its outputs.
    throwIfFailed(
        remx_model_run(get(), inputs.data(), inputs.size(), made.data(), made.size(), &settings));
    for (remx_tensor *tensor : made)
      results.emplace_back(tensor);
    return results;
  }

  remx_model *get() const noexcept { return handle.get(); }

private:
  struct Free {
    void operator()(remx_model *model) const { remx_model_free(model); }
  };
  std::unique_ptr<remx_model, Free> handle;
};

} // namespace remx
