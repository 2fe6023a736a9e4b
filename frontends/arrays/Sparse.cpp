#include "frontends/arrays/Sparse.h"

#include "frontends/arrays/Convert.h"

#include <algorithm>

namespace remx::arrays {

static void require(bool condition, const char *problem) {
  if (!condition)
    throwError(REMX_ERROR_FORMAT, "a sparse array is damaged: {}", problem);
}

Array densifyRowSparse(std::vector<int64_t> shape, const Array &values, const Array &rows) {
  require(!shape.empty(), "it has no axes");
  int64_t rowCount = shape[0];
  size_t rowSize = checkedByteSize(values.type, std::span(shape).subspan(1));
  require(values.data.bytes.size() ==
              checkedByteSize(DType::U8, {{rows.elementCount(), static_cast<int64_t>(rowSize)}}),
          "its values do not fill the rows that it lists");

  FreshArray dense = allocateArray(values.type, std::move(shape));
  Array indices = convert(rows, DType::I64);
  const std::byte *next = values.data.bytes.data();
  for (int64_t row : indices.values<int64_t>()) {
    require(row >= 0 && row < rowCount, "a row index is out of range");
    std::copy_n(next, rowSize, dense.storage.data() + row * rowSize);
    next += rowSize;
  }
  return std::move(dense.array);
}

Array densifyCsr(std::vector<int64_t> shape, const Array &values, const Array &rowStarts,
                 const Array &columns) {
  require(shape.size() == 2, "it is in CSR form but is not a matrix");
  require(columns.elementCount() == values.elementCount(), "values and columns differ in number");
  int64_t rowCount = shape[0], columnCount = shape[1];
  FreshArray dense = allocateArray(values.type, std::move(shape));
  if (values.elementCount() == 0) // Then even the row starts may be missing.
    return std::move(dense.array);

  Array startArray = convert(rowStarts, DType::I64), columnArray = convert(columns, DType::I64);
  auto starts = startArray.values<int64_t>(), columnOf = columnArray.values<int64_t>();
  require(!starts.empty() && std::ssize(starts) - 1 == rowCount && starts.front() == 0 &&
              starts.back() == values.elementCount() && std::ranges::is_sorted(starts),
          "its row starts do not divide its values");

  size_t size = format::dtypeSize(values.type);
  for (int64_t row = 0; row < rowCount; ++row) {
    for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
      require(columnOf[i] >= 0 && columnOf[i] < columnCount, "a column index is out of range");
      std::copy_n(&values.data.bytes[i * size], size,
                  &dense.storage[(row * columnCount + columnOf[i]) * size]);
    }
  }
  return std::move(dense.array);
}

} // namespace remx::arrays
