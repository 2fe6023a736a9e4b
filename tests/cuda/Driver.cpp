// The driver's functions, for two cards. It is as lazy and as strict as CUDA may be: work waits on
// its stream until something synchronises, new memory reads as NaN, and a call needs a context.
//
// REMX_EMULATOR_CAPABILITY and REMX_EMULATOR_MEMORY describe the cards.
#include "tests/cuda/Grid.h"

#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include <dlfcn.h>
#include <unistd.h>

using namespace remx::emulator;
using Work = std::function<void()>;

// NOLINTBEGIN(readability-identifier-naming): cuda.h names them.
struct CUctx_st {};
struct CUstream_st {
  std::deque<Work> queue;
};
struct CUevent_st {
  CUstream stream = nullptr;
};
struct CUgraph_st {
  std::vector<Work> nodes;
  std::set<std::pair<CUgraphNode, CUgraphNode>> edges;
};
struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr int cardCount = 2;

// Never destroyed: memory may be freed while the process exits.
struct State {
  std::mutex mutex;
  pid_t starter = 0;
  CUctx_st contexts[cardCount];
  CUstream_st legacyStream;
  std::set<CUstream> streams{&legacyStream};
  /// The size of each block, by its address.
  std::map<const char *, size_t> deviceMemory, pinnedMemory;
  size_t deviceBytes = 0;
  long kernelLaunches = 0, graphLaunches = 0;
} &state = *new State;

thread_local int contextDepth = 0;

long setting(const char *name, long usual) {
  const char *text = std::getenv(name);
  return text ? std::atol(text) : usual;
}

/// Runs `body` under the lock, if the thread has a context.
CUresult inContext(auto body) {
  std::lock_guard lock(state.mutex);
  if (state.starter != getpid())
    return CUDA_ERROR_NOT_INITIALIZED;
  if (contextDepth == 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  if constexpr (std::is_void_v<decltype(body())>)
    return body(), CUDA_SUCCESS;
  else
    return body();
}

CUstream resolve(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY ? &state.legacyStream : stream;
}

void drain(CUstream stream) {
  for (std::deque<Work> &queue = resolve(stream)->queue; !queue.empty(); queue.pop_front())
    queue.front()();
}

char *untagged(CUdeviceptr address) { return reinterpret_cast<char *>(address ^ deviceTag); }

bool holds(const std::map<const char *, size_t> &blocks, const void *start, size_t bytes) {
  const auto *first = static_cast<const char *>(start);
  auto after = blocks.upper_bound(first);
  return after != blocks.begin() &&
         first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

CUresult enqueueCopy(CUstream stream, void *target, const void *source, size_t bytes,
                     const std::map<const char *, size_t> &targets,
                     const std::map<const char *, size_t> &sources) {
  if (!holds(targets, target, bytes) || !holds(sources, source, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  resolve(stream)->queue.emplace_back([=] { std::memcpy(target, source, bytes); });
  return CUDA_SUCCESS;
}

/// Null if no card would take the launch.
Work prepare(const CUDA_KERNEL_NODE_PARAMS &launch) {
  if (launch.gridDimX == 0 || launch.blockDimX % 32 != 0 || launch.blockDimX > 1024 ||
      launch.sharedMemBytes > 48 << 10 ||
      launch.gridDimY * launch.gridDimZ * launch.blockDimY * launch.blockDimZ != 1)
    return nullptr;
  const auto *kernel = reinterpret_cast<const Kernel *>(launch.func);
  std::vector<long> words;
  for (int position = 0; position < kernel->parameterCount; ++position)
    words.push_back(*static_cast<const long *>(launch.kernelParams[position]));
  return [=] {
    runGrid(*kernel, words.data(), launch.gridDimX, launch.blockDimX, launch.sharedMemBytes);
  };
}

void *allocate(std::map<const char *, size_t> &blocks, size_t bytes) {
  void *memory = nullptr;
  if (posix_memalign(&memory, 256, bytes) != 0)
    std::abort();
  blocks[static_cast<char *>(memory)] = bytes;
  return std::memset(memory, -1, bytes);
}

CUresult release(std::map<const char *, size_t> &blocks, void *memory) {
  for (CUstream stream : state.streams)
    drain(stream);
  if (!blocks.erase(static_cast<char *>(memory)))
    return CUDA_ERROR_INVALID_VALUE;
  std::free(memory);
  return CUDA_SUCCESS;
}

} // namespace

// What tests may ask.
extern "C" long remx_emulator_kernel_launches() { return state.kernelLaunches; }
extern "C" long remx_emulator_graph_launches() { return state.graphLaunches; }
extern "C" long remx_emulator_device_bytes() { return long(state.deviceBytes); }

CUresult cuGetErrorString(CUresult status, const char **text) {
  *text =
      status == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "an emulated failure";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  std::lock_guard lock(state.mutex);
  if (const char *visible = std::getenv("CUDA_VISIBLE_DEVICES"); visible && !*visible)
    return CUDA_ERROR_NO_DEVICE;
  if (state.starter == 0)
    state.starter = getpid();
  return state.starter == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { return *count = cardCount, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int number) { return *device = number, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  auto capability = int(setting("REMX_EMULATOR_CAPABILITY", 90));
  *value =
      attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability / 10 : capability % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return *context = &state.contexts[device], CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext) { return ++contextDepth, CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *) {
  return inContext([] { --contextDepth; });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return inContext([&] { *device = 0; });
}
CUresult cuCtxSynchronize() {
  return inContext([] { std::ranges::for_each(state.streams, drain); });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return inContext([&] {
    if (bytes == 0)
      return CUDA_ERROR_INVALID_VALUE;
    if (state.deviceBytes + bytes > size_t(setting("REMX_EMULATOR_MEMORY", 8L << 30)))
      return CUDA_ERROR_OUT_OF_MEMORY;
    state.deviceBytes += bytes;
    *address = reinterpret_cast<CUdeviceptr>(allocate(state.deviceMemory, bytes)) ^ deviceTag;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return inContext([&] {
    state.deviceBytes -= state.deviceMemory.at(untagged(address));
    return release(state.deviceMemory, untagged(address));
  });
}

CUresult cuMemAllocHost(void **address, size_t bytes) {
  return inContext([&] { *address = allocate(state.pinnedMemory, bytes); });
}

CUresult cuMemFreeHost(void *address) {
  return inContext([&] { return release(state.pinnedMemory, address); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t bytes, CUstream stream) {
  return inContext([&] {
    if (holds(state.pinnedMemory, source, bytes) ||
        !holds(state.deviceMemory, untagged(target), bytes))
      return enqueueCopy(stream, untagged(target), source, bytes, state.deviceMemory,
                         state.pinnedMemory);
    // Pageable memory is read before the call returns.
    resolve(stream)->queue.emplace_back(
        [=, copy = std::string(static_cast<const char *>(source), bytes)] {
          copy.copy(untagged(target), bytes);
        });
    return CUDA_SUCCESS;
  });
}

CUresult cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return inContext([&] {
    return enqueueCopy(stream, target, untagged(source), bytes, state.pinnedMemory,
                       state.deviceMemory);
  });
}

CUresult cuMemcpyDtoH(void *target, CUdeviceptr source, size_t bytes) {
  return inContext([&] {
    drain(CU_STREAM_LEGACY);
    std::memcpy(target, untagged(source), bytes);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return inContext([&] {
    return enqueueCopy(stream, untagged(target), untagged(source), bytes, state.deviceMemory,
                       state.deviceMemory);
  });
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  return inContext([&] { state.streams.insert(*stream = new CUstream_st); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return inContext([&] {
    drain(stream);
    state.streams.erase(stream);
    delete stream;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return inContext([&] { drain(stream); });
}

CUresult cuEventCreate(CUevent *event, unsigned) {
  return inContext([&] { *event = new CUevent_st; });
}
CUresult cuEventDestroy(CUevent event) {
  return inContext([&] { delete event; });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return inContext([&] { event->stream = resolve(stream); });
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return inContext(
      [&] { resolve(stream)->queue.emplace_back([other = event->stream] { drain(other); }); });
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  return inContext([&] {
    const auto *bytes = static_cast<const char *>(image);
    std::string path = std::filesystem::temp_directory_path() / "remx-emulator-XXXXXX";
    int file = mkstemp(path.data());
    bool written = write(file, bytes + 20, std::atol(bytes)) == std::atol(bytes);
    close(file);
    *module =
        static_cast<CUmodule>(written ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr);
    unlink(path.c_str());
    return *module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return inContext([&] { dlclose(module); });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return inContext([&] {
    *function = static_cast<CUfunction>(dlsym(module, (std::string("emulated_") + name).c_str()));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void **parameters, void **) {
  return inContext([&] {
    Work work =
        prepare({function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, parameters});
    if (!work)
      return CUDA_ERROR_INVALID_VALUE;
    ++state.kernelLaunches;
    resolve(stream)->queue.push_back(work);
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
  return inContext([&] { resolve(stream)->queue.emplace_back([=] { function(data); }); });
}

CUresult cuGraphCreate(CUgraph *graph, unsigned) {
  return inContext([&] { *graph = new CUgraph_st; });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return inContext([&] { delete graph; });
}

/// A node is its position, counted from 1.
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch) {
  return inContext([&] {
    Work work = prepare(*launch);
    if (!work)
      return CUDA_ERROR_INVALID_VALUE;
    graph->nodes.push_back(work);
    *node = reinterpret_cast<CUgraphNode>(graph->nodes.size());
    if (count == 1)
      graph->edges.emplace(dependencies[0], *node);
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *, size_t count) {
  return inContext([&] {
    for (size_t i = 0; i < count; ++i)
      graph->edges.emplace(from[i], to[i]);
  });
}

/// A node that does not depend on the one before it goes before all.
CUresult cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph graph, unsigned long long) {
  return inContext([&] {
    std::vector<Work> &order = (*ready = new CUgraphExec_st)->nodes;
    for (size_t i = 0; i < graph->nodes.size(); ++i) {
      bool follows = graph->edges.contains({CUgraphNode(i), CUgraphNode(i + 1)});
      order.insert(follows ? order.end() : order.begin(), graph->nodes[i]);
    }
  });
}
CUresult cuGraphExecDestroy(CUgraphExec ready) {
  return inContext([&] { delete ready; });
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  return inContext([&] {
    ++state.graphLaunches;
    std::deque<Work> &queue = resolve(stream)->queue;
    queue.insert(queue.end(), ready->nodes.begin(), ready->nodes.end());
  });
}
