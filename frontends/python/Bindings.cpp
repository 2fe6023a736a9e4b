// The `remx._native` extension. remx/__init__.py is its public face, and _native.pyi its types.
#include "frontends/arrays/NdArrayList.h"
#include "frontends/arrays/Params.h"
#include "frontends/python/Callable.h"
#include "frontends/python/Compiler.h"
#include "frontends/python/Custom.h"
#include "runtime/format/DeviceName.h"
#include "runtime/format/File.h"
#include "runtime/format/Pages.h"
#include "runtime/format/Reader.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

namespace nb = nanobind;
using namespace remx;
using namespace remx::python;
using std::filesystem::path;

namespace {

/// remx/_options.py makes `settings`.
ModelOptions toOptions(const nb::dict &settings) {
  ModelOptions options;
  auto read = [&]<typename Field>(const char *key, Field &field) {
    if (settings.contains(key) && !nb::try_cast(settings[key], field))
      throwError(REMX_ERROR_ARGUMENT, "{} cannot be {}", key, nb::repr(settings[key]).c_str());
  };
  path params;
  read("params", params);
  options.params = params;
  read("epoch", options.epoch);
  read("outputs", options.outputs);
  read("inputs", options.inputs);
  read("sparse", options.sparse);
  read("shapes", options.shapes);
  read("hints", options.hints);
  read("dtypes", options.dtypes);
  read("device", options.device);
  read("precision", options.precision);
  read("libraries", options.libraries);
  read("target", options.target);
  return options;
}

std::span<const std::byte> spanOf(const nb::bytes &bytes) {
  return {static_cast<const std::byte *>(bytes.data()), bytes.size()};
}

/// A parameter file of pairs of a name and a NumPy array.
std::vector<std::byte> toParams(nb::handle pairs) {
  std::deque<Argument> held;
  std::vector<arrays::NamedArray> named;
  for (nb::handle pair : pairs) {
    auto name = nb::cast<std::string>(pair[0]);
    named.push_back({name, held.emplace_back(pair[1], name).toArray()});
  }
  return arrays::writeNdArrayList(named);
}

/// Calls `work` with the options that `settings` stand for, and without the GIL. A model in memory
/// is the bytes under "symbol" and the pairs under "weights".
template <typename Work>
auto withOptions(const nb::dict &settings, Work work) {
  ModelOptions options = toOptions(settings);
  if (settings.contains("symbol"))
    options.symbolBytes = spanOf(nb::cast<nb::bytes>(settings["symbol"]));
  if (settings.contains("calibrate")) {
    options.calibrateBytes = spanOf(nb::cast<nb::bytes>(settings["calibrate"]));
    // A Python callback would wait for the GIL while it holds the compiler's lock.
    options.notice = [](void *, const char *message) { fmt::print(stderr, "remx: {}\n", message); };
  }
  std::vector<std::byte> params;
  if (settings.contains("weights"))
    options.paramsBytes = params = toParams(settings["weights"]);
  loadCompiler();
  nb::gil_scoped_release unlocked;
  return work(options);
}

nb::bytes toBytes(const Buffer &buffer) {
  return nb::bytes(buffer.bytes().data(), buffer.bytes().size());
}

bool isModule(std::span<const std::byte> bytes) { return format::isModule(bytes); }
bool isModule(const path &file) {
  std::error_code ignored;
  return is_regular_file(file, ignored) ? isModule(format::mapFile(file).bytes)
                                        : file.extension() == ".remx" && !exists(file, ignored);
}

Module loadModule(const path &file) { return Module::load(file); }
Module loadModule(std::span<const std::byte> bytes) {
  auto copy = std::make_shared<format::Pages>(format::Pages::allocateHot(bytes.size()));
  std::ranges::copy(bytes, copy->data());
  return Module::load({copy->data(), bytes.size()}, copy);
}

template <typename Source>
Callable::Loaded load(const Source &source, const nb::dict &settings) {
  bool hasDevice = settings.contains("device");
  if (settings.size() > hasDevice || !isModule(source))
    return withOptions(settings, [&](auto &options) { return Model::load(source, options); });
  remx_device device = hasDevice ? format::parseDevice(toOptions(settings).device) : REMX_CPU;
  nb::gil_scoped_release unlocked;
  Module module = loadModule(source);
  if (hasDevice)
    format::requireDeviceFits(device, module.isForCuda());
  return Callable::Saved{std::move(module), device};
}

/// Keeps its settings in order to be pickled.
struct PythonModel : Callable {
  template <typename Source>
  PythonModel(const Source &source, const nb::dict &settings, int threads)
      : Callable(load(source, settings), threads) {
    this->settings.update(settings);
    // The serialised model holds the graph and the weights that these chose.
    for (const char *key : {"params", "epoch", "symbol", "weights"})
      this->settings.attr("pop")(key, nb::none());
  }

  nb::dict settings;
};

nb::object call(const PythonModel &self, const nb::args &positional, const nb::kwargs &named) {
  nb::list outputs = self.run(positional, named);
  return outputs.size() == 1 ? nb::object(outputs[0]) : nb::tuple(outputs);
}

nb::list run(const PythonModel &self, nb::handle inputs) {
  if (nb::isinstance<nb::dict>(inputs))
    return self.run(nb::tuple(), nb::borrow<nb::dict>(inputs));
  if (!nb::hasattr(inputs, "keys"))
    throwError(REMX_ERROR_ARGUMENT, "run takes a mapping of names to arrays; for arrays by "
                                    "position, call the model");
  nb::dict named;
  named.update(inputs);
  return self.run(nb::tuple(), named);
}

nb::tuple reduce(const PythonModel &self) {
  return nb::make_tuple(nb::type<PythonModel>(),
                        nb::make_tuple(self.serialize(), self.settings, self.threads()));
}

void bindModel(nb::module_ &module) {
  using Self = const PythonModel &;
  nb::class_<PythonModel>(module, "Model", nb::is_weak_referenceable(),
                          "A loaded model. Make one with `remx.load`.")
      .def("__init__",
           [](PythonModel *self, const nb::bytes &bytes, const nb::dict &settings, int threads) {
             new (self) PythonModel(spanOf(bytes), settings, threads);
           })
      .def(nb::init<const path &, const nb::dict &, int>())
      .def("__call__", call, "Runs the model. Returns its output, or a tuple if there are several.")
      .def("run", run, nb::arg("inputs"),
           "Runs the model on inputs by name. Returns a list of its outputs.")
      .def("__reduce__", reduce)
      .def("__repr__",
           [](nb::handle self) {
             return nb::str("<remx.Model inputs={0.inputs} outputs={0.outputs} epoch={0.epoch}>")
                 .format(self);
           })
      .def_prop_ro("inputs", [](Self self) { return self.inputNames(); })
      .def_prop_ro("outputs", [](Self self) { return self.outputNames(); })
      .def_prop_ro("params",
                   [](Self self) {
                     const char *file = self.info().params;
                     return file ? std::optional<path>(file) : std::nullopt;
                   })
      .def_prop_ro("epoch",
                   [](Self self) {
                     int64_t epoch = self.info().epoch;
                     return epoch < 0 ? std::nullopt : std::optional(epoch);
                   })
      .def_prop_ro("compilations", [](Self self) { return self.info().compilations; })
      .def_prop_ro("cache_hits", [](Self self) { return self.info().cache_hits; });
}

/// Paths and stored names may be any bytes.
nb::object toText(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()),
                                        "backslashreplace"));
}

nb::dict loadParams(const path &model, const nb::dict &settings) {
  std::vector<arrays::NamedArray> stored = withOptions(settings, [&](auto &options) {
    auto file = std::make_shared<Buffer>(findParams(model, options));
    return arrays::readParams({file->bytes(), file}, model.native());
  });
  nb::dict result;
  for (const auto &[name, array] : stored)
    result[toText(name.empty() ? std::to_string(result.size()) : name)] =
        toNumPy({array.type, array.data.bytes.data(), array.shape});
  return result;
}

void bindError(nb::module_ &module) {
  module.attr("Error") = nb::steal(PyErr_NewExceptionWithDoc(
      "remx.Error", "A model, an option or an input cannot be used.", PyExc_RuntimeError, nullptr));
  auto translate = [](const std::exception_ptr &thrown, void *type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error &error) {
      nb::object raised = nb::handle(static_cast<PyObject *>(type))(toText(error.what()));
      nb::object cause = takeCustomException(error.what());
      // KeyboardInterrupt and SystemExit are not failures of the model.
      if (cause && !PyErr_GivenExceptionMatches(cause.ptr(), PyExc_Exception))
        raised = cause;
      else if (cause)
        raised.attr("__cause__") = cause;
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
  };
  nb::register_exception_translator(translate, nb::object(module.attr("Error")).release().ptr());
}

} // namespace

NB_MODULE(_native, module) {
  // A model that a daemon thread or a module-level cycle still holds at exit is not a leak.
  nb::set_leak_warnings(false);
  importNumPy();
  bindError(module);
  bindModel(module);
  bindCustom(module);
  module.attr("version") = REMX_VERSION;

  nb::class_<Buffer>(module, "Buffer")
      .def("save", &Buffer::save, nb::call_guard<nb::gil_scoped_release>())
      .def("__bytes__", toBytes);
  module.def("compile", [](const path &model, const nb::dict &settings) {
    return withOptions(settings, [&](auto &options) { return compileModel(model, options); });
  });
  module.def("inspect", [](const path &model, const nb::dict &settings) {
    return withOptions(settings, [&](auto &options) { return inspectModel(model, options); });
  });
  module.def("read_graph", [](const path &model, const nb::dict &settings) {
    return withOptions(settings, [&](auto &options) { return readGraph(model, options); });
  });
  module.def("load_params", loadParams);
  module.def("save_params", [](const path &file, nb::handle pairs) {
    format::writeFileAtomically(file, toParams(pairs));
  });
  module.def("seed", remx_seed);
}
