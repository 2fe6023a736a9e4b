#include "frontends/arrays/Npz.h"

#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Npy.h"
#include "frontends/arrays/SciPy.h"
#include "frontends/arrays/Sparse.h"
#include "frontends/arrays/Zip.h"
#include "runtime/format/Identify.h"

#include <map>

namespace remx::arrays {
namespace {

constexpr std::string_view suffix = ".npy";
constexpr std::string_view emptyZipMagic = "PK\x05\x06";

/// An archive's members by name, without the suffix.
class Members {
public:
  void add(const std::string &name, const format::Blob &data) { files[name] = data; }

  /// Whether `folder` holds one of MXNet's sparse arrays.
  bool isSparse(const std::string &folder) const {
    return files.contains(folder + "/format") && files.contains(folder + "/indices");
  }

  bool isFromSciPy() const {
    return files.contains("format") && files.contains("shape") && files.contains("data");
  }

  Array readSparse(const std::string &folder, CsrPolicy policy) const {
    auto part = [&](const char *name) { return readNpy(find(folder + "/", name)); };
    std::vector<int64_t> shape = readShape(folder + "/");
    std::string_view kind = readKind(folder + "/");
    if (kind == "csr")
      return makeCsr(std::move(shape), part("data"), part("indptr"), part("indices"), policy);
    if (kind == "row_sparse")
      return densifyRowSparse(std::move(shape), part("data"), part("indices"));
    throwError(REMX_ERROR_UNSUPPORTED, "its sparse layout is {:?}, not csr or row_sparse", kind);
  }

  Array readFromSciPy() const {
    return readSciPy(readKind(""), readShape(""),
                     [&](const char *name) { return readNpy(find("", name)); });
  }

private:
  const format::Blob &find(const std::string &prefix, const char *name) const {
    auto found = files.find(prefix + name);
    if (found == files.end())
      throwError(REMX_ERROR_FORMAT, "it is sparse, but has no {}.npy", name);
    return found->second;
  }

  std::vector<int64_t> readShape(const std::string &prefix) const {
    Array extents = convert(readNpy(find(prefix, "shape")), DType::I64);
    return {extents.values<int64_t>().begin(), extents.values<int64_t>().end()};
  }

  /// MXNet gives this member a header that does not parse.
  std::string_view readKind(const std::string &prefix) const {
    return format::asText(npyPayload(find(prefix, "format").bytes));
  }

  std::map<std::string, format::Blob> files;
};

} // namespace

bool isZip(std::span<const std::byte> bytes) {
  std::string_view text = format::asText(bytes);
  return text.starts_with("PK\x03\x04") || text.starts_with(emptyZipMagic);
}

std::vector<NamedArray> readNpz(const format::Blob &file, CsrPolicy policy) {
  if (!isZip(file.bytes))
    throwError(REMX_ERROR_FORMAT, "not an npz file: it seems to be {}",
               format::identify(file.bytes));
  if (format::asText(file.bytes).starts_with(emptyZipMagic))
    return {};
  std::vector<ZipMember> stored = readZip(file, suffix);
  if (stored.empty())
    throwError(REMX_ERROR_FORMAT, "it seems to be a ZIP archive with no arrays in it");

  Members members;
  for (auto &[name, data] : stored) {
    name.resize(name.size() - suffix.size());
    members.add(name, data);
  }

  if (policy == CsrPolicy::Keep && members.isFromSciPy())
    return {{"", members.readFromSciPy()}};

  std::vector<NamedArray> arrays;
  auto add = [&](const std::string &name, const auto &read) {
    arrays.push_back({name, withErrorSource(fmt::format("array '{}'", name), read)});
  };
  for (const auto &[name, data] : stored) {
    std::string folder = name.substr(0, name.rfind('/'));
    if (folder == name || !members.isSparse(folder))
      add(name, [&] { return readNpy(data); });
    else if (name.ends_with("/format"))
      add(folder, [&] { return members.readSparse(folder, policy); });
  }
  return arrays;
}

void writeNpz(const std::filesystem::path &path, std::span<const NamedArray> arrays) {
  std::vector<ZipSource> members;
  for (const auto &[name, array] : arrays)
    members.push_back({name + std::string(suffix), npyHeader(array), array.data.bytes});
  writeZip(path, members);
}

} // namespace remx::arrays
