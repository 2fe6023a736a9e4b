#include "runtime/cuda/Driver.h"

#include "runtime/format/Error.h"

#include <algorithm>
#include <atomic>

#include <dlfcn.h>
#include <unistd.h>

namespace remx::cuda {

static std::atomic<pid_t> starter = 0;

void *findEntry(const char *name) {
  static void *library = [] {
    void *opened = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!opened)
      throwError(REMX_ERROR_UNSUPPORTED,
                 "there is no CUDA driver ({}); install NVIDIA's, or use the CPU", dlerror());
    return opened;
  }();
  void *entry = dlsym(library, name);
  if (!entry)
    throwError(REMX_ERROR_UNSUPPORTED,
               "the CUDA driver has no {}; remx needs one for CUDA 12 or later", name);
  return entry;
}

void check(CUresult status, const char *function) {
  if (status == CUDA_SUCCESS)
    return;
  const char *reason = nullptr;
  if (REMX_CUDA_ENTRY(cuGetErrorString)(status, &reason) != CUDA_SUCCESS)
    reason = "an unknown error";
  throwError(status == CUDA_ERROR_OUT_OF_MEMORY ? REMX_ERROR_MEMORY
             : status == CUDA_ERROR_NO_DEVICE   ? REMX_ERROR_UNSUPPORTED
                                                : REMX_ERROR_DEVICE,
             "CUDA reports {} (error {} in {})", reason, int(status), function);
}

void startDriver() {
  if (ownsDriver())
    return;
  if (starter != 0)
    throwError(REMX_ERROR_UNSUPPORTED,
               "this process was forked from one that had used the GPU, which CUDA does not allow; "
               "fork before the first run, or spawn the process");
  REMX_CUDA(cuInit, 0);
  starter = getpid();
}

bool ownsDriver() { return starter == getpid(); }

int driverVersion() {
  int version = 0;
  REMX_CUDA(cuDriverGetVersion, &version);
  return version;
}

int toolkitVersion() {
  int driver = driverVersion();
  if (driver < 12000)
    throwError(REMX_ERROR_UNSUPPORTED, "the driver is for CUDA {}, and remx needs 12 or later",
               driver / 1000);
  CUdevice device = 0;
  REMX_CUDA(cuCtxGetDevice, &device);
  // CUDA 13 leaves out older cards.
  return std::min(driver / 1000, capabilityOf(device) < 75 ? 12 : 13);
}

int capabilityOf(CUdevice device) {
  int major = 0, minor = 0;
  REMX_CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  REMX_CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return 10 * major + minor;
}

} // namespace remx::cuda
