// Runs Eigen on a batch of matrices. Each is column-major, so a tensor is (count, columns, rows).
#pragma once

#include "compiler/routines/Heap.h"
#include "compiler/routines/Routine.h"

#define EIGEN_NO_CPUID
#define EIGEN_NO_IO
// Eigen's own alignment would move each block off the start of its cache line.
#define EIGEN_MALLOC_ALREADY_ALIGNED 1
#define EIGEN_ASM_COMMENT(text)
// Contraction makes it so, wherever the processor can.
#define EIGEN_HAS_SINGLE_INSTRUCTION_MADD
#define EIGEN_DONT_PARALLELIZE
// The caller's stack may be small.
#define EIGEN_STACK_ALLOCATION_LIMIT 8192

#pragma clang fp contract(fast)
#include <Eigen/Core>

namespace remx::routines {

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
/// One type for every block of memory, so that Eigen's algorithms are instantiated once.
template <typename T>
using MatrixRef = Eigen::Ref<Matrix<T>>;

template <typename T>
MatrixRef<std::remove_const_t<T>> matrixOf(Tensor<T, 2> columns) {
  using Scalar = std::remove_const_t<T>;
  return Eigen::Map<Matrix<Scalar>>(const_cast<Scalar *>(columns.data), columns.shape[1],
                                    columns.shape[0]);
}

/// Copies a matrix to where it is to be worked on in place.
template <typename T>
MatrixRef<T> copyInto(Out<T, 2> target, In<T, 2> source) {
  std::ranges::copy(source, target.data);
  return matrixOf(target);
}

template <typename T>
void copyOut(const auto &dense, T *target) {
  std::copy_n(dense.data(), dense.size(), target);
}

/// Whether the first of the largest magnitudes is negative. MXNet flips such a vector.
inline bool pointsBackwards(const auto &vector) {
  Eigen::Index largest = 0;
  for (Eigen::Index at = 1; at < vector.size(); ++at)
    if (std::abs(vector[at]) > std::abs(vector[largest]))
      largest = at;
  return vector[largest] < 0;
}

/// For each work item, a heap, and the number of its matrices that had no answer.
using Heaps = Out<uint8_t, 2>;
using Faults = Out<int64_t, 1>;

/// Calls `succeeds` with the position of each matrix in the items' share of `count`.
void forEachMatrix(Items items, int64_t count, Heaps heaps, Faults faults, auto succeeds) {
  useAsHeap(heaps[items.front()].data, heaps.shape[1]);
  for (int64_t item : items) {
    faults[item] = 0;
    for (int64_t at = item * count / faults.size(); at < (item + 1) * count / faults.size(); ++at)
      faults[item] += !succeeds(at);
  }
}

} // namespace remx::routines
