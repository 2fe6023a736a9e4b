// Boxes, and greedy non-maximum suppression.
#pragma once

#include "compiler/routines/Tensor.h"
#include "compiler/routines/Vector.h"

namespace remx::routines {

/// `T` is a number, or a vector of them.
template <typename T>
struct Box {
  T left, top, right, bottom, area;
};

/// `margin` is 1 where coordinates number pixels and both ends belong to the box, and else 0.
template <typename T>
Box<T> boxFromCorners(const T *corners, T margin = 0) {
  T width = corners[2] - corners[0] + margin;
  T height = corners[3] - corners[1] + margin;
  return {corners[0], corners[1], corners[2], corners[3],
          width < 0 || height < 0 ? 0 : width * height};
}

template <typename T>
Box<T> boxFromCenter(const T *box) {
  return {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2,
          box[2] < 0 || box[3] < 0 ? 0 : box[2] * box[3]};
}

/// Intersection over union, which for two empty boxes is NaN.
template <typename T>
T overlap(const Box<T> &a, const Box<T> &b, T margin = 0) {
  auto shared = [&](T lowA, T highA, T lowB, T highB) -> T {
    T length = (highA < highB ? highA : highB) - (lowA > lowB ? lowA : lowB) + margin;
    return length > 0 ? length : T(0);
  };
  T common = shared(a.left, a.right, b.left, b.right) * shared(a.top, a.bottom, b.top, b.bottom);
  return common / (a.area + b.area - common);
}

/// The workspace of one suppression for each work item, as `legalize::suppressionSpace` sizes it:
/// blocks of 16 boxes, each with a row for every member of `Box` and one for the class.
template <typename T>
using SuppressionSpace = Out<T, 4>;

/// Takes boxes from the best down, and tests each against those that it has kept, a block at a
/// time.
template <typename T>
class Suppression {
public:
  Suppression(Out<T, 3> space, T threshold, T margin = 0)
      : blocks(reinterpret_cast<Block *>(space.data)), threshold(threshold), margin(margin) {}

  /// Keeps `box` unless it overlaps a kept one of its `kind` by more than the threshold.
  bool keeps(const Box<T> &box, T kind = 0) {
    Box<Lanes> spread{box.left, box.top, box.right, box.bottom, box.area};
    for (int64_t first = 0; first < count; first += width) {
      auto row = [&](int member) { return load<width>(blocks[first / width][member].data()); };
      Box<Lanes> kept{row(0), row(1), row(2), row(3), row(4)};
      if (__builtin_reduce_or((overlap<Lanes>(kept, spread, margin) > threshold) &
                              (row(5) == kind)))
        return false;
    }
    Block &block = blocks[count / width];
    // No class equals NaN, so the places that are not yet taken suppress nothing.
    if (count % width == 0)
      block[5].fill(__builtin_nan(""));
    for (int member = 0; T value : {box.left, box.top, box.right, box.bottom, box.area, kind})
      block[member++][count % width] = value;
    ++count;
    return true;
  }

private:
  static constexpr int width = 16;
  using Lanes = Vector<T, width>;
  using Block = std::array<std::array<T, width>, 6>;

  Block *blocks;
  T threshold, margin;
  int64_t count = 0;
};

} // namespace remx::routines
