#include "runtime/core/Run.h"

#include "runtime/core/CustomCall.h"
#include "runtime/core/DeviceRun.h"
#include "runtime/core/FloatMode.h"
#include "runtime/core/Inputs.h"
#include "runtime/core/Seed.h"
#include "runtime/core/Tensor.h"
#include "runtime/core/ThreadPool.h"
#include "runtime/format/DType.h"
#include "runtime/format/Layout.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <exception>
#include <optional>

using namespace remx::runtime;

namespace remx {
namespace {

/// Shorter kernels finish before a worker could be told of them and fetch their data.
constexpr int64_t minParallelCycles = 4000;

/// A byte count from compiled code, whose arithmetic may have overflowed on absurd extents. The
/// bound keeps the runtime's own sums and products of such counts from overflowing.
size_t checkedSize(int64_t bytes) {
  if (bytes < 0 || bytes > int64_t{1} << 48)
    throwError(REMX_ERROR_MEMORY, "out of memory: the inputs are too large");
  return bytes;
}

std::byte *growTo(format::Pages &pages, size_t size) {
  if (pages.size() < size) {
    pages = {}; // The old block goes first, so that the two never add up.
    pages = format::Pages::allocateHot(size);
  }
  return pages.data();
}

/// Adds the time that it lives to `*seconds`, unless that is null.
class Stopwatch {
public:
  explicit Stopwatch(double *seconds) : seconds(seconds) {
    if (seconds)
      start = Clock::now();
  }
  ~Stopwatch() {
    if (seconds)
      *seconds += std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  double *seconds;
  Clock::time_point start;
};

} // namespace

/// Implements the host table for one call.
struct abi::Run final : plugin::Host {
  Run(const LoadedModule &module, const InputList &inputs, std::span<remx_tensor *> outputs,
      int threads, double *stepSeconds)
      : module(module), inputs(inputs), outputs(outputs), threads(threads),
        stepSeconds(stepSeconds), context(module.contexts().take()) {}

  ~Run() {
    releasePool();
    device.reset();
    context->buffers.clear();
    module.contexts().give(std::move(context));
  }

  void execute(remx_device place) {
    bindInputs(module.manifest(), inputs, *context);

    const void *weights = module.weights().data();
    if (place != REMX_CPU) {
      device.emplace(module, *context, place).moveInputs(inputs);
      weights = device->session.weights();
    } else if (isFenced()) {
      fenceInputs();
    }

    floatMode.emplace();
    int64_t result = module.entry()(&table, this, context->inputPointers.data(), weights);
    try {
      if (failure)
        std::rethrow_exception(failure);
      if (result != 0 || std::ranges::contains(outputs, nullptr))
        throwError(REMX_ERROR_INTERNAL, "the module stopped without making its outputs");
      if (device)
        device->deliver(outputs);
    } catch (...) {
      device.reset(); // A copy to an output may still be queued.
      for (remx_tensor *&output : outputs)
        remx_tensor::destroy(std::exchange(output, nullptr));
      throw;
    }
  }

private:
  bool isFenced() const { return fence != format::Fence::None; }

  const format::FencedBlocks &allocateFenced(int64_t bytes, size_t count = 1) {
    return fenced.emplace_back(fence, checkedSize(bytes), count);
  }

  void fenceInputs() {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const format::TensorInfo &info = module.manifest().inputs[i];
      const void *&data = context->inputs[i].data;
      auto bytes = format::byteSize(info.type, {inputs[i].shape, info.shape.size()});
      if (data && bytes)
        data = std::memcpy(allocateFenced(int64_t(*bytes)).data(), data, *bytes);
    }
  }

  void *reserve(int64_t arenaBytes, int64_t scratchBytesPerThread) {
    // What such a module runs on the host needs no scratch memory.
    if (device)
      return allocate(arenaBytes);
    if (isFenced()) {
      const format::FencedBlocks &blocks = allocateFenced(scratchBytesPerThread, threads);
      scratch = blocks.data();
      scratchStride = blocks.stride();
      return allocateFenced(arenaBytes).data();
    }
    // The slack also keeps one thread's scratch off the cache lines of the next.
    auto padded = [](int64_t bytes) {
      return format::alignUp(checkedSize(bytes) + format::slackBytes, abi::alignment);
    };
    size_t arenaSize = padded(arenaBytes);
    scratchStride = padded(scratchBytesPerThread);
    std::byte *arena = growTo(context->arena, arenaSize + threads * scratchStride);
    scratch = arena + arenaSize;
    return arena;
  }

  void *allocate(int64_t bytes) {
    if (device)
      return device->session.allocate(checkedSize(bytes));
    return isFenced() ? allocateFenced(bytes).data()
                      : context->buffers.emplace_back(checkedSize(bytes)).data();
  }

  void *allocateOutput(int64_t index, const int64_t *shape) {
    const format::TensorInfo &info = module.manifest().outputs.at(index);
    if (device)
      return device->addOutput(index, {shape, info.shape.size()}, outputs[index]);
    remx_tensor *tensor = remx_tensor::create(info.type, {shape, info.shape.size()});
    remx_tensor::destroy(std::exchange(outputs[index], tensor));
    if (isFenced()) {
      tensor->fenced = {fence, tensor->data.size()};
      tensor->data = {tensor->fenced.data(), tensor->data.size()};
    }
    return tensor->data.data();
  }

  void launch(int64_t step, Kernel kernel, const int64_t *frame, int64_t items, int64_t cycles) {
    Stopwatch stopwatch(secondsOf(step));
    dispatch({kernel, frame, items, scratch, scratchStride}, cycles >= minParallelCycles);
  }

  int64_t callLibrary(int64_t step, int64_t routine, const int64_t *frame) {
    if (device)
      return queueOnDevice(step, [&](plugin::DeviceSession &session) {
        withErrorSource(module.manifest().steps.at(step).layers, [&] {
          session.callLibrary(static_cast<library::Routine>(routine), frame);
        });
      });
    Stopwatch stopwatch(secondsOf(step));
    if (!module.library())
      throwError(REMX_ERROR_INTERNAL, "the module calls a library that its manifest does not list");
    if (!context->session)
      context->session = module.library()->openSession();
    withErrorSource(module.manifest().steps.at(step).layers, [&] {
      context->session->call(step, static_cast<library::Routine>(routine), frame, *this);
    });
    return 0;
  }

  int64_t callCustom(int64_t step, int64_t custom, const int64_t *frame) {
    Stopwatch stopwatch(secondsOf(step));
    // The user's code may take long, or run a model of its own.
    releasePool();
    floatMode.reset();
    withErrorSource(fmt::format("node '{}' (Custom)", module.manifest().steps.at(step).layers),
                    [&] { runCustom(module.manifest().customs.at(custom), frame); });
    floatMode.emplace();
    return 0;
  }

  void reject(int64_t guard) {
    failure = std::make_exception_ptr(
        Error(REMX_ERROR_SHAPE, describeRejection(module.manifest(), inputs, guard)));
  }

  int64_t drawKey(uint64_t *key) {
    *key = nextKey();
    return 0;
  }

  DeviceRun &onDevice() {
    if (!device)
      throwError(REMX_ERROR_INTERNAL, "the module uses a GPU, but its manifest does not say so");
    return *device;
  }

  int64_t loadDeviceKernels(const char *source) {
    // NVRTC folds constants in the thread's own mode.
    floatMode.reset();
    onDevice().session.loadKernels(source);
    floatMode.emplace();
    return 0;
  }

  int64_t launchOnDevice(int64_t step, const char *name, const int64_t *frame, int64_t words,
                         int64_t blocks, int64_t blockThreads, int64_t sharedBytes) {
    return queueOnDevice(step, [&](plugin::DeviceSession &session) {
      if (blocks > 0)
        session.launch(
            {size_t(step), name, {frame, size_t(words)}, blocks, blockThreads, sharedBytes});
    });
  }

  /// A step that is being timed has the GPU to itself.
  int64_t queueOnDevice(int64_t step, const auto &queue) {
    plugin::DeviceSession &session = onDevice().session;
    if (stepSeconds)
      session.wait();
    Stopwatch stopwatch(secondsOf(step));
    queue(session);
    if (stepSeconds)
      session.wait();
    return 0;
  }

  void *copyToHost(int64_t slot, const void *source, int64_t bytes) {
    return onDevice().copyToHost(slot, source, checkedSize(bytes));
  }

  int64_t copyToDevice(void *target, const void *source, int64_t bytes) {
    onDevice().session.copyToDevice(target, source, bytes);
    return 0;
  }

  int threadCount() const override { return threads; }
  void parallelize(Kernel kernel, const int64_t *frame, int64_t items) override {
    dispatch({kernel, frame, items}, true);
  }
  void *workspace(size_t size) override {
    return growTo(context->libraryWorkspace, size + format::slackBytes);
  }

  void dispatch(const Job &job, bool worthSharing) {
    if (worthSharing && job.items > 1 && threads > 1 && holdPool())
      ThreadPool::get().run(job, threads);
    else if (job.items > 0)
      job.kernel(job.frame, 0, job.items, job.scratch);
  }

  /// The pool is taken at the first kernel that wants it and kept to the end of the run, so that
  /// concurrent runs do not evict each other's data from the workers' caches.
  bool holdPool() { return holdsPool = holdsPool || ThreadPool::get().tryAcquire(); }

  void releasePool() {
    if (std::exchange(holdsPool, false))
      ThreadPool::get().release();
  }

  double *secondsOf(size_t step) const {
    return stepSeconds && step < module.manifest().steps.size() ? stepSeconds + step : nullptr;
  }

  /// Compiled code has no unwind tables, so an exception waits in `failure` until it has returned.
  template <auto method, typename... Args>
  static auto guarded(Run *run, Args... args) noexcept {
    using Result = decltype((run->*method)(args...));
    try {
      return (run->*method)(args...);
    } catch (...) {
      run->failure = std::current_exception();
      if constexpr (std::is_integral_v<Result>)
        return Result{1};
      else
        return Result();
    }
  }

  static const HostTable table;

  const LoadedModule &module;
  const InputList &inputs;
  std::span<remx_tensor *> outputs;
  int threads;
  double *stepSeconds;
  std::unique_ptr<Context> context;
  std::optional<DeviceRun> device;
  format::Fence fence = module.fence();
  std::vector<format::FencedBlocks> fenced;
  std::byte *scratch = nullptr;
  size_t scratchStride = 0;
  bool holdsPool = false;
  std::optional<KernelFloatMode> floatMode;
  std::exception_ptr failure;
};

constinit const abi::HostTable abi::Run::table = {
    .structSize = sizeof(HostTable),
    .reserve = guarded<&Run::reserve, int64_t, int64_t>,
    .allocate = guarded<&Run::allocate, int64_t>,
    .allocateOutput = guarded<&Run::allocateOutput, int64_t, const int64_t *>,
    .launch = guarded<&Run::launch, int64_t, Kernel, const int64_t *, int64_t, int64_t>,
    .callLibrary = guarded<&Run::callLibrary, int64_t, int64_t, const int64_t *>,
    .reject = guarded<&Run::reject, int64_t>,
    .callCustom = guarded<&Run::callCustom, int64_t, int64_t, const int64_t *>,
    .drawKey = guarded<&Run::drawKey, uint64_t *>,
    .loadDeviceKernels = guarded<&Run::loadDeviceKernels, const char *>,
    .launchOnDevice = guarded<&Run::launchOnDevice, int64_t, const char *, const int64_t *, int64_t,
                              int64_t, int64_t, int64_t>,
    .copyToHost = guarded<&Run::copyToHost, int64_t, const void *, int64_t>,
    .copyToDevice = guarded<&Run::copyToDevice, void *, const void *, int64_t>,
};

void runtime::runModule(const LoadedModule &module, const InputList &inputs,
                        std::span<remx_tensor *> outputs, const remx_run_options &options) {
  const format::Manifest &manifest = module.manifest();
  checkInputs(manifest, inputs);
  if (outputs.size() != manifest.outputs.size())
    throwError(REMX_ERROR_ARGUMENT, "output_count is {}, but the module has {}", outputs.size(),
               manifest.outputs.size());
  if (options.threads < 0 || options.threads > ThreadPool::maxThreads)
    throwError(REMX_ERROR_ARGUMENT, "the thread count is {}, and must be from 0 to {}",
               options.threads, ThreadPool::maxThreads);
  int threads = options.threads > 0 ? options.threads : ThreadPool::get().defaultThreads();
  remx_device place = chooseDevice(module, inputs, options.device);
  abi::Run(module, inputs, outputs, threads, options.step_seconds).execute(place);
}

} // namespace remx
