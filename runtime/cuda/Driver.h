// Calls to the CUDA driver, which is opened at the first of them.
#pragma once

#include <cuda.h>

/// Calls a function of cuda.h, and throws remx::Error unless it succeeds.
#define REMX_CUDA(function, ...)                                                                   \
  ::remx::cuda::check(REMX_CUDA_ENTRY(function)(__VA_ARGS__), #function)

#define REMX_CUDA_ENTRY(function) REMX_ENTRY(::remx::cuda::findEntry, function)

/// The function that `find` gives for a name, which a header's macros may turn into that of the
/// function's current version.
#define REMX_ENTRY(find, function)                                                                 \
  [] {                                                                                             \
    static auto *entry = reinterpret_cast<decltype(&(function))>(find(REMX_CUDA_NAME(function)));  \
    return entry;                                                                                  \
  }()
#define REMX_CUDA_NAME(function) #function

namespace remx::cuda {

void *findEntry(const char *name);
void check(CUresult status, const char *function);

/// Opens and initialises the driver. Throws if there is none, or if this process inherited it.
void startDriver();
/// Whether this process is the one that started it. CUDA does not survive a `fork`.
bool ownsDriver();

/// As 12030 for CUDA 12.3.
int driverVersion();
/// The latest major version of CUDA's libraries that remx, the driver and the calling
/// thread's card can all use.
int toolkitVersion();
/// As 75 for 7.5.
int capabilityOf(CUdevice device);

} // namespace remx::cuda
