#include "frontends/arrays/SciPy.h"

#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Sparse.h"

#include <algorithm>
#include <numeric>

namespace remx::arrays {
namespace {

using Indices = std::vector<int64_t>;

/// A copy, so that what has been checked cannot change.
Indices copyIndices(const Array &array) {
  requireIndices(array);
  Array wide = convert(array, DType::I64);
  return {wide.values<int64_t>().begin(), wide.values<int64_t>().end()};
}

std::span<int64_t> indicesOf(const FreshArray &array) {
  return {reinterpret_cast<int64_t *>(array.storage.data()),
          array.storage.size() / sizeof(int64_t)};
}

/// The column of each entry of a matrix that is compressed by columns.
Indices expandStarts(const Indices &starts, int64_t columnCount, int64_t storedCount) {
  requireSparse(std::ssize(starts) - 1 == columnCount && starts.front() == 0 &&
                    starts.back() <= storedCount && std::ranges::is_sorted(starts),
                "its column starts do not divide its values");
  Indices columns;
  for (int64_t column = 0; column < columnCount; ++column)
    columns.resize(starts[column + 1], column);
  return columns;
}

/// A counting sort of the first `columns.size()` entries.
Array sortByRow(std::vector<int64_t> shape, const Array &values, const Indices &rows,
                const Indices &columns) {
  FreshArray starts = allocateArray(DType::I64, {shape[0] + 1});
  std::span<int64_t> bounds = indicesOf(starts);
  for (int64_t row : std::span(rows).first(columns.size())) {
    requireSparse(row >= 0 && row < shape[0], "a row index is out of range");
    ++bounds[row];
  }
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());

  FreshArray sortedValues = allocateArray(values.type, {std::ssize(columns)});
  FreshArray sortedColumns = allocateArray(DType::I64, {std::ssize(columns)});
  size_t size = format::dtypeSize(values.type);
  for (size_t from = columns.size(); from-- > 0;) {
    int64_t to = --bounds[rows[from]];
    indicesOf(sortedColumns)[to] = columns[from];
    std::copy_n(&values.data.bytes[from * size], size, &sortedValues.storage[to * size]);
  }
  return makeCsr(std::move(shape), sortedValues.array, starts.array, sortedColumns.array);
}

} // namespace

bool isReadableSciPyFormat(std::string_view format) {
  return format == "csr" || format == "csc" || format == "coo";
}

Array readSciPy(std::string_view format, std::vector<int64_t> shape,
                const std::function<Array(const char *)> &part) {
  if (!isReadableSciPyFormat(format) || shape.size() != 2)
    throwError(REMX_ERROR_UNSUPPORTED,
               "it is a sparse {:?} array of rank {}; save a matrix, after tocsr()", format,
               shape.size());
  checkedByteSize(DType::I64, shape);
  Array values = part("data");
  if (format == "csr")
    return makeCsr(std::move(shape), values, part("indptr"), part("indices"));

  bool isCoo = format == "coo";
  Indices rows = copyIndices(part(isCoo ? "row" : "indices"));
  Indices columns = isCoo ? copyIndices(part("col"))
                          : expandStarts(copyIndices(part("indptr")), shape[1], std::ssize(rows));
  requireSparse(std::ssize(rows) == values.elementCount() &&
                    (!isCoo || columns.size() == rows.size()),
                "values and indices differ in number");
  return sortByRow(std::move(shape), values, rows, columns);
}

} // namespace remx::arrays
