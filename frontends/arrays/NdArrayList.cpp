#include "frontends/arrays/NdArrayList.h"

#include "frontends/arrays/Sparse.h"
#include "runtime/format/Cursor.h"
#include "runtime/format/Identify.h"

#include <algorithm>

namespace remx::arrays {
namespace {

constexpr uint64_t listMagic = 0x112;

/// A record's first word. Up to MXNet 0.10 there was none, and a record began with its rank.
constexpr uint32_t version1 = 0xF993FAC8, version2 = 0xF993FAC9, version3 = 0xF993FACA;

/// NumPy's limit. Anything above it is a sign of damage.
constexpr int64_t maxRank = 64;

enum class Storage : int32_t { Dense = 0, RowSparse = 1, Csr = 2 };

using Shape = std::vector<int64_t>;

class ListReader {
public:
  ListReader(const format::Blob &file, CsrPolicy policy)
      : file(file), policy(policy), cursor(file.bytes) {}

  std::vector<NamedArray> read() {
    cursor.take(2 * sizeof(uint64_t)); // The magic and a reserved word.
    auto count = cursor.read<uint64_t>();
    std::vector<std::optional<Array>> records;
    while (records.size() < count)
      records.push_back(withErrorSource(fmt::format("array {} of {}", records.size() + 1, count),
                                        [&] { return readRecord(); }));

    auto nameCount = cursor.read<uint64_t>();
    if (nameCount != 0 && nameCount != count)
      throwError(REMX_ERROR_FORMAT, "it is damaged: it has {} arrays but {} names", count,
                 nameCount);
    std::vector<NamedArray> arrays;
    for (std::optional<Array> &record : records) {
      std::string name(nameCount ? format::asText(cursor.take(cursor.read<uint64_t>())) : "");
      if (record)
        arrays.push_back({std::move(name), std::move(*record)});
    }
    return arrays;
  }

private:
  /// None for an array that was saved as None.
  std::optional<Array> readRecord() {
    auto version = cursor.read<uint32_t>();
    if (version != version1 && version != version2 && version != version3)
      return readDense(readExtents<uint32_t>(version));
    auto storage = version == version1 ? Storage::Dense : cursor.read<Storage>();
    if (storage == Storage::RowSparse || storage == Storage::Csr)
      return readSparse(storage);
    if (storage != Storage::Dense)
      throwError(REMX_ERROR_FORMAT, "it is damaged: {} is not a storage type",
                 fmt::underlying(storage));
    return version == version3 ? readDenseWithNumpyShape() : readDense(readShape());
  }

  std::optional<Array> readDense(Shape shape) {
    if (shape.empty())
      return std::nullopt;
    return readData(readContextAndType(), std::move(shape));
  }

  /// Here rank 0 is a scalar, and -1 marks what is unknown.
  std::optional<Array> readDenseWithNumpyShape() {
    auto rank = cursor.read<int32_t>();
    if (rank == -1)
      return std::nullopt;
    Shape shape = readExtents<int64_t>(rank);
    if (std::ranges::contains(shape, -1))
      return std::nullopt;
    return readData(readContextAndType(), std::move(shape));
  }

  std::optional<Array> readSparse(Storage storage) {
    Shape valuesShape = readShape(), shape = readShape();
    if (shape.empty())
      return std::nullopt;
    DType type = readContextAndType();
    std::vector<std::pair<DType, Shape>> indexHeaders(storage == Storage::Csr ? 2 : 1);
    for (auto &[indexType, indexShape] : indexHeaders) {
      indexType = readType();
      indexShape = readShape();
    }

    // A part of rank 0 is absent, not a scalar.
    auto readPart = [&](DType partType, Shape partShape) {
      return readData(partType, partShape.empty() ? Shape{0} : std::move(partShape));
    };
    Array values = readPart(type, std::move(valuesShape));
    std::vector<Array> indices;
    for (auto &[indexType, indexShape] : indexHeaders)
      indices.push_back(readPart(indexType, std::move(indexShape)));
    if (storage == Storage::Csr)
      return makeCsr(std::move(shape), values, indices[0], indices[1], policy);
    return densifyRowSparse(std::move(shape), values, indices[0]);
  }

  template <typename Extent>
  Shape readExtents(int64_t rank) {
    if (rank < 0 || rank > maxRank)
      throwError(REMX_ERROR_FORMAT, "it is damaged: its rank is {}", rank);
    Shape shape(rank);
    for (int64_t &extent : shape)
      extent = cursor.read<Extent>();
    return shape;
  }

  Shape readShape() { return readExtents<int64_t>(cursor.read<int32_t>()); }

  DType readType() {
    auto flag = cursor.read<int32_t>();
    std::optional<DType> type = format::dtypeFromFlag(flag);
    if (!type)
      throwError(REMX_ERROR_FORMAT, "it is damaged: {} is not an element type", flag);
    return *type;
  }

  /// The context is the device that the array was saved from, which does not matter.
  DType readContextAndType() {
    cursor.take(2 * sizeof(int32_t));
    return readType();
  }

  Array readData(DType type, Shape shape) {
    std::span<const std::byte> data = cursor.take(checkedByteSize(type, shape));
    return adoptArray(type, std::move(shape), {data, file.owner});
  }

  const format::Blob &file;
  CsrPolicy policy;
  format::Cursor cursor;
};

} // namespace

bool isNdArrayList(std::span<const std::byte> bytes) {
  return bytes.size() >= sizeof listMagic && format::Cursor(bytes).read<uint64_t>() == listMagic;
}

std::vector<NamedArray> readNdArrayList(const format::Blob &file, CsrPolicy policy) {
  return ListReader(file, policy).read();
}

std::vector<std::byte> writeNdArrayList(std::span<const NamedArray> arrays) {
  constexpr size_t headerBytes = 40;
  size_t most = headerBytes;
  for (const auto &[name, array] : arrays)
    most += headerBytes + name.size() + 8 * array.shape.size() + array.data.bytes.size();
  std::vector<std::byte> file;
  file.reserve(most);
  auto append = [&](const auto &range) {
    auto bytes = std::as_bytes(std::span(range));
    file.append_range(bytes);
  };

  append(std::array<uint64_t, 3>{listMagic, 0, arrays.size()});
  for (const auto &[name, array] : arrays) {
    constexpr uint32_t cpu = 1;
    // In an older record, a scalar would read as no array at all.
    append(std::array{array.shape.empty() ? version3 : version2, uint32_t(Storage::Dense),
                      uint32_t(array.shape.size())});
    append(array.shape);
    append(std::array{cpu, 0U, uint32_t(array.type)});
    append(array.data.bytes);
  }
  bool named = !std::ranges::all_of(arrays, [](const NamedArray &one) { return one.name.empty(); });
  append(std::array<uint64_t, 1>{named ? arrays.size() : 0});
  for (const auto &[name, array] : arrays.first(named ? arrays.size() : 0)) {
    append(std::array<uint64_t, 1>{name.size()});
    append(name);
  }
  return file;
}

} // namespace remx::arrays
