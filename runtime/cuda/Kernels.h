// Turns a module's CUDA C++ into code on a card, through the disk cache.
#pragma once

#include "runtime/cuda/Gpu.h"

namespace remx::cuda {

/// `gpu` must be the calling thread's.
std::shared_ptr<CUmod_st> loadKernels(const Gpu &gpu, const std::string &source);

} // namespace remx::cuda
