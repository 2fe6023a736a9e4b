// A dense row-major array, as a routine sees it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace remx::routines {

template <typename T, int Rank>
struct Tensor {
  T *data;
  std::array<int64_t, Rank> shape;

  int64_t size() const {
    int64_t count = 1;
    for (int64_t extent : shape)
      count *= extent;
    return count;
  }
  T *begin() const { return data; }
  T *end() const { return data + size(); }

  /// A slice along the first axis, which for a vector is an element. Nothing checks `index`.
  decltype(auto) operator[](int64_t index) const {
    if constexpr (Rank == 1) {
      return data[index];
    } else {
      Tensor<T, Rank - 1> slice;
      for (int axis = 1; axis < Rank; ++axis)
        slice.shape[axis - 1] = shape[axis];
      slice.data = data + index * slice.size();
      return slice;
    }
  }

  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer converts to a pointer to const.
  operator Tensor<const T, Rank>() const { return {data, shape}; }
};

/// An operand, and a result.
template <typename T, int Rank>
using In = Tensor<const T, Rank>;
template <typename T, int Rank>
using Out = Tensor<T, Rank>;

} // namespace remx::routines
