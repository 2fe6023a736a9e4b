#include "runtime/cuda/LaunchQueue.h"

#include <algorithm>
#include <bit>
#include <climits>

namespace remx::cuda {

/// A sequence of this many words has some hundreds of launches. Library calls cut a run into many
/// short ones, so those that are remembered are counted in words too.
static constexpr size_t mostWords = 4096, mostKnownWords = 16 * mostWords;

void LaunchQueue::add(CUfunction function, std::span<const int64_t> parameters, int64_t blocks,
                      int64_t threads, int64_t sharedBytes) {
  if (blocks > INT_MAX)
    throwError(REMX_ERROR_UNSUPPORTED, "the inputs are too large for one launch on the GPU");
  pending.insert(pending.end(), {std::bit_cast<int64_t>(function), blocks, threads, sharedBytes,
                                 std::ssize(parameters)});
  pending.append_range(parameters);
}

bool LaunchQueue::isFull() const { return pending.size() >= mostWords; }

template <typename Visit>
void LaunchQueue::forEachLaunch(Visit visit) {
  std::vector<void *> parameters;
  for (auto word = pending.begin(); word != pending.end();) {
    CUDA_KERNEL_NODE_PARAMS launch{.gridDimY = 1, .gridDimZ = 1, .blockDimY = 1, .blockDimZ = 1};
    launch.func = std::bit_cast<CUfunction>(*word++);
    launch.gridDimX = unsigned(*word++);
    launch.blockDimX = unsigned(*word++);
    launch.sharedMemBytes = unsigned(*word++);
    parameters.resize(*word++);
    for (void *&parameter : parameters)
      parameter = &*word++;
    launch.kernelParams = parameters.data();
    visit(launch);
  }
}

// Capturing the stream would do too, but would restrict what other threads may call meanwhile.
std::shared_ptr<CUgraphExec_st> LaunchQueue::record() {
  CUgraph graph = nullptr;
  REMX_CUDA(cuGraphCreate, &graph, 0);
  auto owner = gpu.own(graph, REMX_CUDA_ENTRY(cuGraphDestroy));
  CUgraphNode last = nullptr;
  forEachLaunch([&](const CUDA_KERNEL_NODE_PARAMS &launch) {
    CUgraphNode before = last;
    bool follows = before && !overlaps;
    REMX_CUDA(cuGraphAddKernelNode, &last, graph, follows ? &before : nullptr, follows, &launch);
    CUgraphEdgeData early{.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                          .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    if (before && overlaps)
      REMX_CUDA(cuGraphAddDependencies, graph, &before, &last, &early, 1);
  });
  CUgraphExec ready = nullptr;
  REMX_CUDA(cuGraphInstantiateWithFlags, &ready, graph, 0);
  return gpu.own(ready, REMX_CUDA_ENTRY(cuGraphExecDestroy));
}

void LaunchQueue::flush(CUstream stream) {
  if (pending.empty())
    return;
  auto found = std::ranges::find(known, pending, &Known::sequence);
  if (found == known.end()) {
    forEachLaunch([&](const CUDA_KERNEL_NODE_PARAMS &launch) {
      REMX_CUDA(cuLaunchKernel, launch.func, launch.gridDimX, 1, 1, launch.blockDimX, 1, 1,
                launch.sharedMemBytes, stream, launch.kernelParams, nullptr);
    });
    known.push_front({pending});
    knownWords += pending.size();
    // The driver frees a graph that is still running once it has finished.
    for (; knownWords > mostKnownWords; known.pop_back())
      knownWords -= known.back().sequence.size();
  } else {
    known.splice(known.begin(), known, found);
    if (!found->graph)
      found->graph = record();
    REMX_CUDA(cuGraphLaunch, found->graph.get(), stream);
  }
  pending.clear();
}

} // namespace remx::cuda
