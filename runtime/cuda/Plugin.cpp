// The CUDA plug-in: a module's weights and kernels on each card, and the sessions that run them.
#include "runtime/core/DevicePlugin.h"
#include "runtime/cuda/Kernels.h"
#include "runtime/cuda/LaunchQueue.h"
#include "runtime/cuda/Libraries.h"

#include <map>
#include <mutex>
#include <optional>

namespace remx::cuda {
namespace {

/// What the sessions of one module on one card share. Each part is made by the first to need it.
struct Resident {
  std::mutex mutex;
  std::shared_ptr<void> weights;
  std::shared_ptr<CUmod_st> kernels;
  /// Whether each waits for the one before it by itself, which those of a stored module may not.
  bool kernelsWait = false;
};

/// Numbered blocks of memory, which only grow.
class Blocks {
public:
  using Allocate = std::shared_ptr<void> (Gpu::*)(size_t) const;
  Blocks(const Gpu &gpu, Allocate allocate) : gpu(gpu), allocate(allocate) {}

  void *get(size_t number, size_t bytes) {
    blocks.resize(std::max(blocks.size(), number + 1));
    auto &[memory, size] = blocks[number];
    if (!memory || size < bytes) {
      memory.reset(); // The old block goes first, so that the two never add up.
      memory = (gpu.*allocate)(bytes);
      size = bytes;
    }
    return memory.get();
  }

private:
  const Gpu &gpu;
  Allocate allocate;
  std::vector<std::pair<std::shared_ptr<void>, size_t>> blocks;
};

class Session final : public plugin::DeviceSession {
public:
  Session(const Gpu &gpu, Resident &resident, std::span<const std::byte> hostWeights)
      : gpu(gpu), resident(resident), hostWeights(hostWeights), memory(gpu, &Gpu::allocate),
        pinned(gpu, &Gpu::allocatePinned), launches(gpu) {}

  void begin() override {
    gpu.enter();
    blocksUsed = 0;
  }

  void end() noexcept override {
    launches.discard();
    // Only a run that has already failed leaves work, and that failure is the one to report.
    if (std::exchange(isBusy, false))
      REMX_CUDA_ENTRY(cuStreamSynchronize)(stream.get());
    Gpu::leave();
  }

  const void *weights() override {
    std::lock_guard lock(resident.mutex);
    if (!resident.weights) {
      std::shared_ptr<void> copy = gpu.allocate(hostWeights.size());
      copyToDevice(copy.get(), hostWeights.data(), hostWeights.size());
      wait();
      resident.weights = copy;
    }
    return resident.weights.get();
  }

  void loadKernels(const char *source) override {
    std::lock_guard lock(resident.mutex);
    if (!resident.kernels) {
      resident.kernels = cuda::loadKernels(gpu, source);
      resident.kernelsWait = std::string_view(source).contains("griddepcontrol.wait");
    }
    launches.overlaps = resident.kernelsWait && gpu.overlapsKernels;
    kernels = resident.kernels.get();
  }

  void *allocate(size_t bytes) override { return memory.get(blocksUsed++, bytes); }
  void *staging(size_t slot, size_t bytes) override { return pinned.get(slot, bytes); }

  void launch(const plugin::Launch &launch) override {
    functions.resize(std::max(functions.size(), launch.step + 1));
    CUfunction &function = functions[launch.step];
    if (!function)
      REMX_CUDA(cuModuleGetFunction, &function, kernels, launch.name);
    launches.add(function, launch.parameters, launch.blocks, launch.threads, launch.sharedBytes);
    if (launches.isFull())
      flush();
  }

  void callLibrary(library::Routine routine, const int64_t *frame) override {
    using namespace library;
    if (!libraryWorkspace)
      libraryWorkspace = gpu.allocate(CallSite::bytes);
    CallSite site{flush(), libraryWorkspace.get()};
    if (routine == Routine::Matmul)
      opened(cublas).multiply(*reinterpret_cast<const DeviceFrame<MatmulFrame> *>(frame), site);
    else if (routine == Routine::Convolution)
      opened(cudnn).convolve(*reinterpret_cast<const DeviceFrame<ConvolutionFrame> *>(frame), site);
    else
      throwError(REMX_ERROR_UNSUPPORTED, "the module calls a routine that this runtime lacks");
  }

  void copyToDevice(void *target, const void *source, size_t bytes) override {
    if (bytes > 0)
      REMX_CUDA(cuMemcpyHtoDAsync, addressOf(target), source, bytes, flush());
  }

  void copyToHost(void *target, const void *source, size_t bytes) override {
    if (bytes > 0)
      REMX_CUDA(cuMemcpyDtoHAsync, target, addressOf(source), bytes, flush());
  }

  void copyOnDevice(void *target, const void *source, size_t bytes) override {
    if (bytes > 0)
      REMX_CUDA(cuMemcpyDtoDAsync, addressOf(target), addressOf(source), bytes, flush());
  }

  std::shared_ptr<void> clone(const void *source, size_t bytes) override {
    flush();
    std::shared_ptr<void> copy = gpu.allocate(bytes);
    copyOnDevice(copy.get(), source, bytes);
    return copy;
  }

  void followDefaultStream() override {
    if (!event) {
      CUevent made = nullptr;
      REMX_CUDA(cuEventCreate, &made, CU_EVENT_DISABLE_TIMING);
      event = gpu.own(made, REMX_CUDA_ENTRY(cuEventDestroy));
    }
    REMX_CUDA(cuEventRecord, event.get(), CU_STREAM_LEGACY);
    REMX_CUDA(cuStreamWaitEvent, flush(), event.get(), 0);
  }

  void wait() override {
    REMX_CUDA(cuStreamSynchronize, flush());
    isBusy = false;
  }

private:
  template <typename Library>
  Library &opened(std::optional<Library> &library) const {
    return library ? *library : library.emplace(gpu);
  }

  /// The stream, with every launch so far on it.
  CUstream flush() {
    if (!stream) {
      CUstream made = nullptr;
      REMX_CUDA(cuStreamCreate, &made, CU_STREAM_NON_BLOCKING);
      stream = gpu.own(made, REMX_CUDA_ENTRY(cuStreamDestroy));
    }
    isBusy = true;
    launches.flush(stream.get());
    return stream.get();
  }

  const Gpu &gpu;
  Resident &resident;
  std::span<const std::byte> hostWeights;
  CUmodule kernels = nullptr;
  /// By step.
  std::vector<CUfunction> functions;
  Blocks memory, pinned;
  size_t blocksUsed = 0;
  std::shared_ptr<CUstream_st> stream;
  std::shared_ptr<CUevent_st> event;
  LaunchQueue launches;
  std::shared_ptr<void> libraryWorkspace;
  std::optional<Cublas> cublas;
  std::optional<Cudnn> cudnn;
  bool isBusy = false;
};

class Module final : public plugin::DeviceModule {
public:
  explicit Module(std::span<const std::byte> weights) : weights(weights) {}

  std::unique_ptr<plugin::DeviceSession> openSession(remx_device device) override {
    const Gpu &gpu = Gpu::get(device);
    std::lock_guard lock(mutex);
    return std::make_unique<Session>(gpu, residents[device], weights);
  }

private:
  std::span<const std::byte> weights;
  std::mutex mutex;
  std::map<remx_device, Resident> residents;
};

} // namespace
} // namespace remx::cuda

remx::plugin::DeviceModule *remx_device_plugin_open_3(const std::byte *weights,
                                                      size_t weightBytes) {
  return new remx::cuda::Module({weights, weightBytes});
}
