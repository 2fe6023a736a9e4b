#include "frontends/jit/Listing.h"

#include "frontends/arrays/Npz.h"
#include "frontends/arrays/Params.h"
#include "frontends/jit/Archive.h"
#include "runtime/format/Error.h"
#include "runtime/format/Reader.h"

namespace remx::jit {
namespace {

namespace fs = std::filesystem;

bool hasParamsName(const fs::path &path) {
  return path.extension() == ".params" || path.stem() == "params";
}

/// Whether the file passes `test`. One that cannot be read is no part of the model.
bool sniff(const Candidate &candidate, bool (*test)(const ModelFile &)) {
  try {
    return test(candidate.open());
  } catch (const Error &) {
    return false;
  }
}

bool isGraph(const ModelFile &file) {
  llvm::StringRef text = file.text();
  return text.contains("\"nodes\"") && text.contains("\"heads\"");
}

/// A conventional name is trusted, so that a damaged file is reported rather than passed over.
std::vector<Candidate> Listing::*kindOf(const Candidate &candidate) {
  const fs::path &path = candidate.path;
  std::string fileName = path.filename().string();
  llvm::StringRef name = fileName;
  // macOS adds a "._" twin of each file to archives.
  if (name.starts_with("."))
    return nullptr;
  if (name.ends_with("-shapes.json"))
    return &Listing::shapes;
  if (name.ends_with(".json"))
    return name.ends_with("symbol.json") || sniff(candidate, isGraph) ? &Listing::graphs : nullptr;
  if (hasParamsName(path))
    return &Listing::params;
  if (name.ends_with(".remx"))
    return &Listing::modules;
  if (name.ends_with(".tar.gz") || name.ends_with(".tgz"))
    return &Listing::archives;
  // SageMaker's built-in algorithms use this name for an archive and for bare weights.
  if (name.starts_with("model_algo") && sniff(candidate, isModelArchive))
    return &Listing::archives;
  if (name.starts_with("model_algo") && sniff(candidate, isParams))
    return &Listing::params;
  return nullptr;
}

Listing classify(const fs::path &place, std::vector<Candidate> candidates) {
  std::ranges::sort(candidates, {}, &Candidate::path);
  Listing listing{place};
  for (Candidate &candidate : candidates)
    if (auto kind = kindOf(candidate))
      (listing.*kind).push_back(std::move(candidate));
  return listing;
}

} // namespace

bool isModule(const ModelFile &file) {
  return file.path().extension() == ".remx" || format::isModule(file.data().bytes);
}

bool isModelArchive(const ModelFile &file) {
  // A ZIP archive starts with the name of its first member.
  constexpr size_t firstHeaderBytes = 512;
  llvm::StringRef start = file.text().take_front(firstHeaderBytes);
  return isArchive(start) && !(arrays::isZip(file.data().bytes) && start.contains(".npy"));
}

bool isParams(const ModelFile &file) {
  return !isModelArchive(file) &&
         (hasParamsName(file.path()) || arrays::looksLikeParams(file.data().bytes));
}

Listing listFolder(const fs::path &folder) {
  std::vector<Candidate> candidates;
  std::error_code ignored;
  for (const auto &entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored))
    if (entry.is_regular_file(ignored))
      candidates.push_back({folder / entry.path().filename()});
  return classify(folder.empty() ? "." : folder, std::move(candidates));
}

Listing listArchive(const ModelFile &archive) {
  std::vector<Candidate> candidates;
  for (const ModelFile &member : readArchive(archive))
    candidates.push_back({member.path(), member});
  return classify(archive.path(), std::move(candidates));
}

fs::path prefixOf(const fs::path &path) {
  std::string stem = path.stem().string();
  llvm::StringRef prefix = stem;
  if (epochOf(path))
    prefix = prefix.rsplit('-').first;
  else if (!prefix.consume_back("-symbol"))
    prefix.consume_back("-shapes");
  return (path.parent_path() / prefix.str()).lexically_normal();
}

std::optional<int64_t> epochOf(const fs::path &path) {
  std::string stem = path.stem().string();
  int64_t epoch = 0;
  if (path.extension() != ".params" ||
      llvm::StringRef(stem).rsplit('-').second.getAsInteger(10, epoch))
    return std::nullopt;
  return epoch;
}

} // namespace remx::jit
