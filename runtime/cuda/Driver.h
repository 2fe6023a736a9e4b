// Calls to the CUDA driver, which is opened at the first of them.
#pragma once

#include <cuda.h>

/// Calls a function of cuda.h, and throws remx::Error unless it succeeds.
#define REMX_CUDA(function, ...)                                                                   \
  ::remx::cuda::check(REMX_CUDA_ENTRY(function)(__VA_ARGS__), #function)

/// The header's macros turn a name into that of the function's current version.
#define REMX_CUDA_ENTRY(function)                                                                  \
  [] {                                                                                             \
    static auto *entry = reinterpret_cast<decltype(&(function))>(                                  \
        ::remx::cuda::findEntry(REMX_CUDA_NAME(function)));                                        \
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

} // namespace remx::cuda
