// What `remx_model` is: a session or a saved module, behind one interface.
#pragma once

#include "frontends/jit/Session.h"
#include "runtime/core/Descriptors.h"

namespace remx::jit {

class Model {
public:
  Model(Located files, const Options &options);
  // The descriptions point into the object.
  Model(const Model &) = delete;
  Model &operator=(const Model &) = delete;

  remx_model_info describe() const;
  remx_tensor_info describeInput(size_t index) const;
  const Module &firstModule() const;
  format::Blob serialize() const;

  void run(const runtime::InputList &given, std::span<remx_tensor *> outputs,
           const remx_run_options *options);

private:
  struct Input {
    std::string name;
    format::DType type;
    std::optional<std::vector<std::string>> shape;
    std::vector<const char *> shapePointers;
  };

  void openSession(Checkpoint files, const Options &options);
  void openModule(const ModelFile &file, const Options &options);

  /// Exactly one of these is set.
  std::optional<Session> session;
  std::optional<Module> module;

  remx_device device;
  std::vector<Input> inputs;
  std::vector<std::string> inputNames, outputNames;
  std::vector<const char *> outputPointers;
};

} // namespace remx::jit
