// What a run on a GPU adds to a run: its inputs and outputs cross over.
#pragma once

#include "runtime/core/Descriptors.h"
#include "runtime/core/Module.h"

namespace remx::runtime {

/// Where a run takes place. Throws if the module, the option and the inputs disagree.
remx_device chooseDevice(const LoadedModule &module, const InputList &inputs, remx_device wanted);

class DeviceRun {
public:
  DeviceRun(const LoadedModule &module, Context &context, remx_device device);
  DeviceRun(const DeviceRun &) = delete;
  ~DeviceRun() { session.end(); }

  /// Points the context's bound inputs at the GPU's memory.
  void moveInputs(const InputList &given);
  /// Makes the tensor of an output, and returns where the kernels are to write it.
  void *addOutput(size_t index, std::span<const int64_t> shape, remx_tensor *&tensor);
  /// Waits for the GPU, and fills the tensors.
  void deliver(std::span<remx_tensor *> outputs);

  void *copyToHost(size_t slot, const void *source, size_t bytes);

  plugin::DeviceSession &session;

private:
  const format::Manifest &manifest;
  Context &context;
  remx_device device;
  /// Whether the outputs stay on the GPU.
  bool keepsOutputs = false;
  size_t slotsUsed = 0;
  std::vector<const void *> results;
};

} // namespace remx::runtime
