#include "runtime/core/DeviceRun.h"

#include "runtime/core/Tensor.h"
#include "runtime/format/DType.h"
#include "runtime/format/DeviceName.h"

#include <cstring>
#include <ranges>

namespace remx::runtime {

remx_device chooseDevice(const LoadedModule &module, const InputList &inputs, remx_device wanted) {
  if (wanted != REMX_CPU)
    format::requireDeviceFits(wanted, module.device() != nullptr);
  for (size_t i = 0; i < inputs.size(); ++i) {
    remx_input input = inputs[i];
    if (input.device == REMX_CPU)
      continue;
    const std::string &name = module.manifest().inputs[i].name;
    if (module.device() && wanted == REMX_CPU)
      wanted = input.device;
    if (input.device != wanted)
      throwError(REMX_ERROR_INPUT, "input '{}' is on {}, but the model runs on {}", name,
                 format::deviceName(input.device), format::deviceName(wanted));
    if (input.row_starts || std::ranges::contains(module.manifest().sparseInputs, i))
      throwError(REMX_ERROR_INPUT, "input '{}' is sparse, so it must be in the CPU's memory", name);
  }
  return module.device() && wanted == REMX_CPU ? REMX_GPU(0) : wanted;
}

static plugin::DeviceSession &sessionOn(remx_device device, const LoadedModule &module,
                                        Context &context) {
  std::unique_ptr<plugin::DeviceSession> &session = context.deviceSessions[device];
  if (!session)
    session = module.device()->openSession(device);
  return *session;
}

DeviceRun::DeviceRun(const LoadedModule &module, Context &context, remx_device device)
    : session(sessionOn(device, module, context)), manifest(module.manifest()), context(context),
      device(device), results(manifest.outputs.size()) {
  session.begin();
}

void DeviceRun::moveInputs(const InputList &given) {
  // Kernels count on this alignment, which only a slice of an array lacks.
  constexpr uintptr_t alignment = 16;
  keepsOutputs = std::ranges::any_of(std::views::iota(size_t(), given.size()),
                                     [&](size_t i) { return given[i].device != REMX_CPU; });
  if (keepsOutputs)
    session.followDefaultStream();
  auto move = [&](size_t position, format::DType type, size_t rank, bool isOnDevice = false) {
    abi::Input &input = context.inputs[position];
    if (isOnDevice && reinterpret_cast<uintptr_t>(input.data) % alignment == 0)
      return;
    size_t bytes = format::byteSize(type, {input.shape, rank}).value_or(0);
    void *target = session.allocate(bytes);
    const void *source = std::exchange(input.data, target);
    if (isOnDevice)
      return session.copyOnDevice(target, source, bytes);
    void *staged = session.staging(position, bytes);
    std::copy_n(static_cast<const std::byte *>(source), bytes, static_cast<std::byte *>(staged));
    session.copyToDevice(target, staged, bytes);
  };
  size_t nextVector = given.size();
  for (size_t i = 0; i < given.size(); ++i) {
    const format::TensorInfo &info = manifest.inputs[i];
    if (!std::ranges::contains(manifest.sparseInputs, i))
      move(i, info.type, info.shape.size(), given[i].device != REMX_CPU);
    else
      for (format::DType type : {info.type, format::DType::I64, format::DType::I64})
        move(nextVector++, type, 1);
  }
}

void *DeviceRun::addOutput(size_t index, std::span<const int64_t> shape, remx_tensor *&tensor) {
  remx_tensor::destroy(
      std::exchange(tensor, remx_tensor::create(manifest.outputs.at(index).type, shape,
                                                keepsOutputs ? device : REMX_CPU)));
  // Kernels write to the session's memory, whose addresses a recorded graph can rely on.
  void *result = session.allocate(tensor->data.size());
  results[index] = result;
  return result;
}

void DeviceRun::deliver(std::span<remx_tensor *> outputs) {
  // The slots before these may hold data that is still on its way to the GPU.
  size_t firstSlot = std::max(context.inputs.size(), slotsUsed);
  std::vector<const void *> staged;
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::span<std::byte> &data = outputs[i]->data;
    if (keepsOutputs) {
      outputs[i]->deviceMemory = session.clone(results[i], data.size());
      data = {static_cast<std::byte *>(outputs[i]->deviceMemory.get()), data.size()};
      continue;
    }
    void *target = session.staging(firstSlot + i, data.size());
    session.copyToHost(target, results[i], data.size());
    staged.push_back(target);
  }
  session.wait();
  for (size_t i = 0; i < staged.size(); ++i)
    std::memcpy(outputs[i]->data.data(), staged[i], outputs[i]->data.size());
}

void *DeviceRun::copyToHost(size_t slot, const void *source, size_t bytes) {
  slotsUsed = std::max(slotsUsed, slot + 1);
  session.wait();
  void *target = session.staging(slot, bytes);
  if (source) {
    session.copyToHost(target, source, bytes);
    session.wait();
  }
  return target;
}

} // namespace remx::runtime
