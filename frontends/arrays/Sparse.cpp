#include "frontends/arrays/Sparse.h"

#include "frontends/arrays/Convert.h"

#include <algorithm>

namespace remx::arrays {

void requireSparse(bool condition, const char *problem) {
  if (!condition)
    throwError(REMX_ERROR_FORMAT, "a sparse array is damaged: {}", problem);
}

void requireIndices(const Array &indices) {
  requireSparse(std::string_view(format::dtypeName(indices.type)).contains("int"),
                "its indices are not integers");
}

Array densifyRowSparse(std::vector<int64_t> shape, const Array &values, const Array &rows) {
  requireSparse(!shape.empty(), "it has no axes");
  int64_t rowCount = shape[0];
  size_t rowSize = checkedByteSize(values.type, std::span(shape).subspan(1));
  requireSparse(
      values.data.bytes.size() ==
          checkedByteSize(DType::U8, {{rows.elementCount(), static_cast<int64_t>(rowSize)}}),
      "its values do not fill the rows that it lists");

  FreshArray dense = allocateArray(values.type, std::move(shape));
  Array indices = convert(rows, DType::I64);
  const std::byte *next = values.data.bytes.data();
  for (int64_t row : indices.values<int64_t>()) {
    requireSparse(row >= 0 && row < rowCount, "a row index is out of range");
    std::copy_n(next, rowSize, dense.storage.data() + row * rowSize);
    next += rowSize;
  }
  return std::move(dense.array);
}

static Array densify(const Array &matrix) {
  int64_t rowCount = matrix.shape[0], columnCount = matrix.shape[1];
  Array startArray = convert(matrix.csr->rowStarts, DType::I64),
        columnArray = convert(matrix.csr->columns, DType::I64);
  auto starts = startArray.values<int64_t>(), columnOf = columnArray.values<int64_t>();
  requireSparse(starts.front() == 0 && starts.back() == matrix.elementCount() &&
                    std::ranges::is_sorted(starts),
                "its row starts do not divide its values");

  FreshArray dense = allocateArray(matrix.type, matrix.shape);
  size_t size = format::dtypeSize(matrix.type);
  for (int64_t row = 0; row < rowCount; ++row) {
    for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
      requireSparse(columnOf[i] >= 0 && columnOf[i] < columnCount,
                    "a column index is out of range");
      std::copy_n(&matrix.data.bytes[i * size], size,
                  &dense.storage[(row * columnCount + columnOf[i]) * size]);
    }
  }
  return std::move(dense.array);
}

Array makeCsr(std::vector<int64_t> shape, const Array &values, const Array &rowStarts,
              const Array &columns, CsrPolicy policy) {
  requireSparse(shape.size() == 2, "it is in CSR form but is not a matrix");
  checkedByteSize(DType::I64, shape);
  requireIndices(rowStarts);
  requireIndices(columns);
  requireSparse(columns.elementCount() == values.elementCount(),
                "values and columns differ in number");
  // With no values, MXNet may leave out the row starts too.
  Array starts = values.elementCount() == 0 && rowStarts.elementCount() == 0
                     ? allocateArray(DType::I64, {shape[0] + 1}).array
                     : rowStarts;
  requireSparse(starts.elementCount() - 1 == shape[0], "its row starts do not divide its values");

  DType index = starts.type == DType::I32 && columns.type == DType::I32 ? DType::I32 : DType::I64;
  Array matrix{values.type, std::move(shape), values.data,
               std::make_shared<CsrIndices>(convert(starts, index), convert(columns, index))};
  return policy == CsrPolicy::Keep ? matrix : densify(matrix);
}

} // namespace remx::arrays
