#include "runtime/core/Csr.h"

#include "runtime/format/DType.h"
#include "runtime/format/Error.h"

#include <algorithm>
#include <cstring>

namespace remx::runtime {
namespace {

using format::DType;

template <typename T>
void addAs(std::byte *total, const std::byte *term) {
  *reinterpret_cast<T *>(total) += *reinterpret_cast<const T *>(term);
}

void add(DType type, std::byte *total, const std::byte *term) {
  switch (type) {
  case DType::F32:
    return addAs<float>(total, term);
  case DType::F64:
    return addAs<double>(total, term);
  case DType::Bool:
    return addAs<bool>(total, term);
  case DType::I8:
  case DType::U8:
    return addAs<uint8_t>(total, term);
  case DType::I16:
  case DType::U16:
    return addAs<uint16_t>(total, term);
  case DType::I32:
  case DType::U32:
    return addAs<uint32_t>(total, term);
  case DType::I64:
  case DType::U64:
    return addAs<uint64_t>(total, term);
  case DType::F16:
  case DType::BF16:
    throwError(REMX_ERROR_INPUT, "a row names a column twice, and {} values cannot be summed here",
               format::dtypeName(type));
  }
}

/// A matrix whose rows list their columns in order and once each. Its indices are always a copy, so
/// a caller that changes its own during the run cannot undo the checks.
class Canonical {
public:
  Canonical(const remx_input &matrix, std::vector<Buffer> &buffers)
      : buffers(buffers), type(static_cast<DType>(matrix.dtype)), size(format::dtypeSize(type)),
        rowCount(matrix.shape[0]), columnCount(matrix.shape[1]),
        values(static_cast<const std::byte *>(matrix.data)),
        starts(allocate<int64_t>(rowCount + 1)) {
    if (!matrix.row_starts) {
      compress();
      return;
    }
    columns = allocate<int64_t>(matrix.stored_count);
    auto copy = [&](const void *from, int64_t count, int64_t *to) {
      if (matrix.index_dtype == REMX_INT32)
        std::copy_n(static_cast<const int32_t *>(from), count, to);
      else
        std::copy_n(static_cast<const int64_t *>(from), count, to);
    };
    copy(matrix.row_starts, rowCount + 1, starts);
    checkStarts(matrix.stored_count);
    copy(matrix.columns, starts[rowCount], columns);
    if (!checkColumns())
      sortAndSum();
  }

  CsrParts parts() {
    // No tensor is empty, so a matrix of zeros has one entry that belongs to no row.
    if (starts[rowCount] == 0) {
      columns = allocate<int64_t>(1);
      *columns = 0;
      values = reinterpret_cast<const std::byte *>(columns);
    }
    auto *lengths = allocate<int64_t>(2);
    lengths[0] = std::max<int64_t>(starts[rowCount], 1);
    lengths[1] = rowCount + 1;
    return {values, columns, starts, lengths};
  }

  const void *expand() {
    auto *dense = allocate<std::byte>(rowCount * columnCount * size);
    std::memset(dense, 0, rowCount * columnCount * size);
    for (int64_t row = 0; row < rowCount; ++row)
      for (int64_t at = starts[row]; at < starts[row + 1]; ++at)
        std::memcpy(dense + (row * columnCount + columns[at]) * size, values + at * size, size);
    return dense;
  }

private:
  template <typename T>
  T *allocate(size_t count) {
    if (count > size_t{1} << 44)
      throwError(REMX_ERROR_MEMORY, "out of memory: it is too large");
    return reinterpret_cast<T *>(buffers.emplace_back(count * sizeof(T)).data());
  }

  void checkStarts(int64_t storedCount) const {
    if (starts[0] != 0)
      throwError(REMX_ERROR_INPUT, "its first row starts at {}, not at 0", starts[0]);
    for (int64_t row = 0; row < rowCount; ++row)
      if (starts[row + 1] < starts[row] || starts[row + 1] > storedCount)
        throwError(REMX_ERROR_INPUT, "row {} runs from {} to {}, and there are {} stored values",
                   row, starts[row], starts[row + 1], storedCount);
  }

  /// Returns whether each row's columns ascend.
  bool checkColumns() const {
    bool ascend = true;
    for (int64_t row = 0; row < rowCount; ++row) {
      int64_t previous = -1;
      for (int64_t column : std::span(columns + starts[row], columns + starts[row + 1])) {
        if (column < 0 || column >= columnCount)
          throwError(REMX_ERROR_INPUT, "row {} names column {}, and there are {} columns", row,
                     column, columnCount);
        ascend &= column > previous;
        previous = column;
      }
    }
    return ascend;
  }

  void sortAndSum() {
    auto *sums = allocate<std::byte>(starts[rowCount] * size);
    std::vector<std::pair<int64_t, int64_t>> entries;
    int64_t kept = 0;
    for (int64_t row = 0; row < rowCount; ++row) {
      entries.clear();
      for (int64_t at = starts[row]; at < starts[row + 1]; ++at)
        entries.emplace_back(columns[at], at);
      std::ranges::sort(entries);
      starts[row] = kept;
      for (auto [column, at] : entries) {
        if (kept > starts[row] && columns[kept - 1] == column) {
          add(type, sums + (kept - 1) * size, values + at * size);
        } else {
          std::memcpy(sums + kept * size, values + at * size, size);
          columns[kept++] = column;
        }
      }
    }
    starts[rowCount] = kept;
    values = sums;
  }

  void compress() {
    std::vector<int64_t> found;
    starts[0] = 0;
    for (int64_t row = 0; row < rowCount; ++row) {
      const std::byte *first = values + row * columnCount * size, *end = first + columnCount * size;
      auto isSet = [](std::byte part) { return part != std::byte{}; };
      for (const std::byte *at = first; (at = std::find_if(at, end, isSet)) != end;) {
        found.push_back((at - first) / size);
        at = first + (found.back() + 1) * size;
      }
      starts[row + 1] = std::ssize(found);
    }
    columns = allocate<int64_t>(found.size());
    std::ranges::copy(found, columns);
    auto *stored = allocate<std::byte>(found.size() * size);
    for (int64_t row = 0; row < rowCount; ++row)
      for (int64_t at = starts[row]; at < starts[row + 1]; ++at)
        std::memcpy(stored + at * size, values + (row * columnCount + columns[at]) * size, size);
    values = stored;
  }

  std::vector<Buffer> &buffers;
  DType type;
  int64_t size, rowCount, columnCount;
  const std::byte *values;
  int64_t *starts, *columns = nullptr;
};

} // namespace

CsrParts toCsr(const remx_input &matrix, std::vector<Buffer> &buffers) {
  return Canonical(matrix, buffers).parts();
}

const void *toDense(const remx_input &matrix, std::vector<Buffer> &buffers) {
  return matrix.row_starts ? Canonical(matrix, buffers).expand() : matrix.data;
}

} // namespace remx::runtime
