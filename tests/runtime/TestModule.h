// Modules made without the compiler.
#pragma once

#include "runtime/format/Contents.h"
#include "runtime/include/remx/abi.h"
#include "runtime/include/remx/runtime.hpp"

#include <functional>

namespace remx::test {

/// What a host program is given, with the table's functions as methods.
struct HostCall {
  const abi::HostTable *table;
  abi::Run *run;
  const abi::Input *const *inputs;
  const void *weights;

  template <typename T = std::byte>
  T *reserve(int64_t arena, int64_t scratch = 0) const {
    return static_cast<T *>(table->reserve(run, arena, scratch));
  }
  template <typename T = float>
  T *output(int64_t index, std::vector<int64_t> shape) const {
    return static_cast<T *>(table->allocateOutput(run, index, shape.data()));
  }
  template <typename T = float>
  const T *input(int index) const {
    return static_cast<const T *>(inputs[index]->data);
  }

  /// Launches `body(begin, end, scratch)` as a kernel.
  template <typename Body>
  void launch(int64_t items, int64_t cycles, const Body &body, int64_t step = 0) const {
    abi::Kernel kernel = [](const int64_t *frame, int64_t begin, int64_t end, void *scratch) {
      (*reinterpret_cast<const Body *>(frame))(begin, end, scratch);
    };
    table->launch(run, step, kernel, reinterpret_cast<const int64_t *>(&body), items, cycles);
  }
};

/// Enough cycles for any kernel to be shared among threads.
constexpr int64_t expensive = 1'000'000;

using Program = std::function<int64_t(const HostCall &)>;

/// For this machine, with one step and one guard.
format::Manifest makeManifest(std::vector<format::TensorInfo> inputs = {},
                              std::vector<format::TensorInfo> outputs = {});

/// A module whose code jumps to `program`, so that a test writes its host program in C++.
Module loadProgram(format::Manifest manifest, Program program);

/// A self-contained module that copies the float32 vector "x" to "y".
format::Contents makeCopyModule();

Module load(format::Contents contents);

/// The process's resident memory in bytes.
int64_t residentBytes();

} // namespace remx::test
