#include "runtime/cuda/Gpu.h"

#include "runtime/format/DeviceName.h"

#include <bit>
#include <map>
#include <mutex>

namespace remx::cuda {

const Gpu &Gpu::get(remx_device device) {
  startDriver();
  int count = 0;
  REMX_CUDA(cuDeviceGetCount, &count);
  if (device < REMX_GPU(0) || device >= REMX_GPU(count))
    throwError(REMX_ERROR_UNSUPPORTED, "there is no {}: CUDA finds {} GPU{}",
               format::deviceName(device), count, count == 1 ? "" : "s");
  // Never destroyed: tensors may be freed while the process exits.
  static auto *known = new std::map<remx_device, const Gpu *>;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  const Gpu *&gpu = (*known)[device];
  if (!gpu)
    gpu = new Gpu(int(device - REMX_GPU(0)));
  return *gpu;
}

Gpu::Gpu(int number) {
  CUdevice device = 0;
  REMX_CUDA(cuDeviceGet, &device, number);
  capability = capabilityOf(device);
  overlapsKernels = capability >= 90 && driverVersion() >= 12030;
  REMX_CUDA(cuDevicePrimaryCtxRetain, &context, device);
}

void Gpu::enter() const {
  startDriver();
  REMX_CUDA(cuCtxPushCurrent, context);
}

// It cannot fail once `enter` has succeeded.
void Gpu::leave() noexcept {
  CUcontext left = nullptr;
  REMX_CUDA_ENTRY(cuCtxPopCurrent)(&left);
}

std::shared_ptr<void> Gpu::allocate(size_t bytes) const {
  CUdeviceptr address = 0;
  CUresult status = REMX_CUDA_ENTRY(cuMemAlloc)(&address, std::max<size_t>(bytes, 1));
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    throwError(REMX_ERROR_MEMORY, "out of memory on the GPU: cannot allocate {} bytes", bytes);
  check(status, "cuMemAlloc");
  return own(std::bit_cast<void *>(address), [](void *held) {
    // Whoever was lent an output may still have work queued that reads it.
    REMX_CUDA_ENTRY(cuCtxSynchronize)();
    REMX_CUDA_ENTRY(cuMemFree)(addressOf(held));
  });
}

std::shared_ptr<void> Gpu::allocatePinned(size_t bytes) const {
  void *address = nullptr;
  REMX_CUDA(cuMemAllocHost, &address, std::max<size_t>(bytes, 1));
  return own(address, REMX_CUDA_ENTRY(cuMemFreeHost));
}

} // namespace remx::cuda
