// The contract between compiled code and the runtime. Stored modules depend on every line of it:
// tables and descriptors may grow at the end, and nothing else may change.
#pragma once

#include <cstdint>

namespace remx::abi {

/// One call's state. Compiled code only hands it back to the table.
struct Run;

/// Every pointer that the runtime gives compiled code, inputs aside, is aligned to this.
constexpr int64_t alignment = 64;

/// A dense row-major input whose type and rank the runtime has checked against the manifest. The
/// host program checks the extents.
///
/// One of the manifest's sparse inputs has no `data`. For each of them in turn, three vectors
/// follow the manifest's inputs: the stored values, their columns, and the start of each row and
/// the end of the last. The indices are int64 and valid, and a row's columns ascend. The first two
/// vectors are never empty, so they may have an entry past the last row.
struct Input {
  int64_t structSize;
  const void *data;
  const int64_t *shape;
};

/// Computes the work items [begin, end) of one step. `frame` holds its addresses, then its extents.
/// `scratch` belongs to the calling thread. Items are independent, and neighbours share data.
using Kernel = void (*)(const int64_t *frame, int64_t begin, int64_t end, void *scratch);

/// A function that fails records why in the Run, and the host program returns at once.
struct HostTable {
  int64_t structSize;
  /// Called before any launch, and again only if the arena is not in use. Returns the uninitialised
  /// arena, or null.
  void *(*reserve)(Run *, int64_t arenaBytes, int64_t scratchBytesPerThread);
  /// Memory whose size depends on the data; it lives until the run ends. Null on failure.
  void *(*allocate)(Run *, int64_t bytes);
  /// Storage for output `index`, whose type and rank are in the manifest. Null on failure.
  void *(*allocateOutput)(Run *, int64_t index, const int64_t *shape);
  /// Runs all of a kernel's items, of which there may be none. `cycles` estimates their total cost
  /// on one core, so that short kernels stay on the calling thread.
  void (*launch)(Run *, int64_t step, Kernel, const int64_t *frame, int64_t items, int64_t cycles);
  /// Runs a `library::Routine` on the frame that library_calls.h gives for it. Zero on success.
  int64_t (*callLibrary)(Run *, int64_t step, int64_t routine, const int64_t *frame);
  /// Reports that the shapes fail the manifest's guard number `guard`.
  void (*reject)(Run *, int64_t guard);
  /// Runs the manifest's user-defined operator number `custom`. `frame` holds the address of each
  /// input and output, then the extents of each. Zero on success.
  int64_t (*callCustom)(Run *, int64_t step, int64_t custom, const int64_t *frame);
  /// Stores a new key for random numbers. Zero on success.
  int64_t (*drawKey)(Run *, uint64_t *key);

  // The rest is for a module that lists the library "cuda". Its inputs, its weights and what the
  // first three functions return are in the GPU's memory. Work there is done in order, but later.

  /// Called first, with the same CUDA C++ in every run. Zero on success.
  int64_t (*loadDeviceKernels)(Run *, const char *source);
  /// Runs the function `name` of that source, whose parameters are the `words` of `frame`. A step
  /// always has the same name. There may be no blocks. Zero on success.
  int64_t (*launchOnDevice)(Run *, int64_t step, const char *name, const int64_t *frame,
                            int64_t words, int64_t blocks, int64_t threads, int64_t sharedBytes);
  /// Waits for the GPU. Returns host memory that is valid until `slot` is used again, with a copy
  /// of `source` unless that is null. Null on failure.
  void *(*copyToHost)(Run *, int64_t slot, const void *source, int64_t bytes);
  /// `source` is from `copyToHost`. Zero on success.
  int64_t (*copyToDevice)(Run *, void *target, const void *source, int64_t bytes);
};

/// The host program, at offset 0 of a module's code. Returns zero on success.
using Entry = int64_t (*)(const HostTable *, Run *, const Input *const *inputs,
                          const void *weights);

} // namespace remx::abi
