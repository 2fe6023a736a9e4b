#include "frontends/arrays/Npy.h"

#include "frontends/arrays/Convert.h"
#include "runtime/format/Cursor.h"
#include "runtime/format/File.h"
#include "runtime/format/Identify.h"
#include "runtime/format/Layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace remx::arrays {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// NumPy's type codes without their byte order, indexed by DType.
constexpr std::array<std::string_view, format::dtypes.size()> typeCodes = {
    "f4", "f8", "f2", "u1", "i4", "i1", "i8", "b1", "i2", "u2", "u4", "u8", "b2"};

DType parseType(std::string_view descr) {
  const auto *code = std::ranges::find(typeCodes, descr.substr(descr.empty() ? 0 : 1));
  if (code == typeCodes.end())
    throwError(REMX_ERROR_UNSUPPORTED,
               "its type is '{}', and only arrays of real numbers or booleans are supported",
               descr);
  auto type = static_cast<DType>(code - typeCodes.begin());
  if (descr[0] == '>' && format::dtypeSize(type) > 1)
    throwError(REMX_ERROR_UNSUPPORTED, "it is big-endian; save it again after x.astype('<{}')",
               *code);
  return type;
}

struct Header {
  DType type;
  bool fortranOrder;
  std::vector<int64_t> shape;
};

/// Reads a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    std::optional<DType> type;
    std::optional<bool> fortranOrder;
    std::optional<std::vector<int64_t>> shape;
    require(accept("{"));
    while (!accept("}")) {
      std::string_view key = parseString();
      require(accept(":"));
      if (key == "descr")
        type = parseType(accept("[") ? "structured" : parseString());
      else if (key == "fortran_order")
        fortranOrder = parseBool();
      else if (key == "shape")
        shape = parseTuple();
      else
        require(false);
      accept(",");
    }
    require(type && fortranOrder && shape);
    return {*type, *fortranOrder, std::move(*shape)};
  }

private:
  static void require(bool condition) {
    if (!condition)
      throwError(REMX_ERROR_FORMAT, "its npy header is malformed");
  }

  /// Skips blanks, then `token` if it is next.
  bool accept(std::string_view token) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  std::string_view parseString() {
    std::string_view quote = accept("'") ? "'" : accept("\"") ? "\"" : "";
    size_t end = rest.find(quote);
    require(!quote.empty() && end != rest.npos);
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  bool parseBool() {
    bool value = accept("True");
    require(value || accept("False"));
    return value;
  }

  std::vector<int64_t> parseTuple() {
    std::vector<int64_t> numbers;
    require(accept("("));
    while (!accept(")")) {
      auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), numbers.emplace_back());
      require(error == std::errc());
      rest.remove_prefix(end - rest.data());
      accept("L"); // Python 2's long integers.
      accept(",");
    }
    return numbers;
  }

  std::string_view rest;
};

std::string_view takeHeader(format::Cursor &cursor) {
  cursor.take(magic.size());
  auto [major, minor] = cursor.read<std::array<uint8_t, 2>>();
  if (major < 1 || major > 3)
    throwError(REMX_ERROR_UNSUPPORTED, "npy version {}.{} is not supported", major, minor);
  return format::asText(
      cursor.take(major == 1 ? cursor.read<uint16_t>() : cursor.read<uint32_t>()));
}

} // namespace

bool isNpy(std::span<const std::byte> bytes) { return format::asText(bytes).starts_with(magic); }

Array readNpy(const format::Blob &file) {
  if (!isNpy(file.bytes))
    throwError(REMX_ERROR_FORMAT, "not an npy file: it seems to be {}",
               format::identify(file.bytes));
  format::Cursor cursor(file.bytes);
  auto [type, fortranOrder, shape] = HeaderParser(takeHeader(cursor)).parse();
  std::span<const std::byte> data = cursor.take(checkedByteSize(type, shape));
  if (!fortranOrder)
    return adoptArray(type, std::move(shape), {data, file.owner});

  std::vector<int64_t> strides;
  for (auto stride = static_cast<int64_t>(format::dtypeSize(type)); int64_t extent : shape)
    strides.push_back(std::exchange(stride, stride * extent));
  return convert(StridedView{type, data.data(), shape, strides}, type);
}

std::span<const std::byte> npyPayload(std::span<const std::byte> file) {
  format::Cursor cursor(file);
  takeHeader(cursor);
  return cursor.take(cursor.remaining());
}

std::string npyHeader(const Array &array) {
  std::string dict = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 format::dtypeSize(array.type) == 1 ? '|' : '<',
                                 typeCodes[static_cast<size_t>(array.type)],
                                 fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  // Version 1.0 and a 16-bit length come first. Blanks and a newline align the data, as in NumPy.
  constexpr size_t prefixSize = magic.size() + 4;
  size_t length = format::alignUp(prefixSize + dict.size() + 1, 64) - prefixSize;
  if (length > UINT16_MAX)
    throwError(REMX_ERROR_UNSUPPORTED, "npy cannot hold an array of rank {}", array.shape.size());
  return std::string(magic) +
         std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)} +
         fmt::format("{:<{}}\n", dict, length - 1);
}

void writeNpy(const std::filesystem::path &path, const Array &array) {
  std::string header = npyHeader(array);
  format::AtomicFile file(path);
  file.write(std::as_bytes(std::span(header)));
  file.write(array.data.bytes);
  file.commit();
}

} // namespace remx::arrays
