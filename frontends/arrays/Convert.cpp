#include "frontends/arrays/Convert.h"

#include "frontends/arrays/Scalars.h"

#include <algorithm>
#include <cstring>

namespace remx::arrays {
namespace {

struct Axis {
  int64_t extent, stride;
};

using RowConverter = void (*)(const std::byte *source, Axis axis, std::byte *destination);

template <typename To, typename From>
void convertRow(const std::byte *__restrict source, Axis axis, std::byte *__restrict destination) {
  auto convertOne = [&](int64_t index, int64_t stride) {
    From from;
    std::memcpy(&from, source + index * stride, sizeof from);
    To to = convertScalar<To>(from);
    std::memcpy(destination + index * sizeof to, &to, sizeof to);
  };
  // The loops differ only in that the first has a constant stride, which lets it vectorise.
  if (axis.stride == sizeof(From))
    for (int64_t i = 0; i < axis.extent; ++i)
      convertOne(i, sizeof(From));
  else
    for (int64_t i = 0; i < axis.extent; ++i)
      convertOne(i, axis.stride);
}

RowConverter findRowConverter(DType from, DType to) {
  return visitScalar(from, [&]<typename From>(From) {
    return visitScalar(to, []<typename To>(To) -> RowConverter { return convertRow<To, From>; });
  });
}

/// The fewest axes that visit the same elements in the same order, so that rows are long. There is
/// always one.
std::vector<Axis> mergeAxes(const StridedView &view) {
  auto elementSize = static_cast<int64_t>(format::dtypeSize(view.type));
  if (view.strides.empty())
    return {
        {static_cast<int64_t>(checkedByteSize(view.type, view.shape)) / elementSize, elementSize}};
  std::vector<Axis> axes;
  for (size_t i = 0; i < view.shape.size(); ++i) {
    Axis axis{view.shape[i], view.strides[i]};
    if (axis.extent == 1)
      continue;
    if (!axes.empty() && axes.back().stride == axis.extent * axis.stride)
      axes.back() = {axes.back().extent * axis.extent, axis.stride};
    else
      axes.push_back(axis);
  }
  if (axes.empty())
    axes.push_back({1, elementSize});
  return axes;
}

struct RowWalker {
  void walk(const std::byte *source, std::span<const Axis> axes) {
    const Axis &outer = axes.front();
    if (axes.size() == 1) {
      convertRow(source, outer, destination);
      destination += outer.extent * elementSize;
      return;
    }
    for (int64_t i = 0; i < outer.extent; ++i)
      walk(source + i * outer.stride, axes.subspan(1));
  }

  RowConverter convertRow;
  std::byte *destination;
  size_t elementSize;
};

bool isEmpty(const StridedView &view) { return std::ranges::contains(view.shape, 0); }

} // namespace

bool isDense(const StridedView &view) {
  if (isEmpty(view))
    return true;
  auto stride = static_cast<int64_t>(format::dtypeSize(view.type));
  if (reinterpret_cast<uintptr_t>(view.data) % stride != 0)
    return false;
  for (size_t i = view.strides.size(); i-- > 0; stride *= view.shape[i])
    if (view.shape[i] != 1 && view.strides[i] != stride)
      return false;
  return true;
}

void convert(const StridedView &source, DType type, void *destination) {
  if (isEmpty(source))
    return;
  RowWalker walker{findRowConverter(source.type, type), static_cast<std::byte *>(destination),
                   format::dtypeSize(type)};
  walker.walk(static_cast<const std::byte *>(source.data), mergeAxes(source));
}

Array convert(const StridedView &source, DType type) {
  FreshArray result = allocateArray(type, {source.shape.begin(), source.shape.end()});
  convert(source, type, result.storage.data());
  return std::move(result.array);
}

Array convert(const Array &source, DType type) {
  if (source.type == type)
    return source;
  std::vector<int64_t> stored = source.csr ? std::vector{source.elementCount()} : source.shape;
  Array values = convert(StridedView{source.type, source.data.bytes.data(), stored}, type);
  return {type, source.shape, values.data, source.csr};
}

} // namespace remx::arrays
