// The files of a folder or an archive, sorted by what each is to a model.
#pragma once

#include "frontends/jit/ModelFile.h"

#include <vector>

namespace remx::jit {

/// A file that is read only if it is wanted.
struct Candidate {
  std::filesystem::path path;
  /// Set for a member of an archive.
  std::optional<ModelFile> member;

  ModelFile open() const { return member ? *member : ModelFile::open(path); }
};

struct Listing {
  /// The folder or archive.
  std::filesystem::path place;
  std::vector<Candidate> graphs, params, shapes, modules, archives;
};

bool isModule(const ModelFile &file);
/// Weights may be an npz file, which is a ZIP archive too but holds no model.
bool isModelArchive(const ModelFile &file);
bool isParams(const ModelFile &file);

/// Does not look into subfolders. One that cannot be read is empty.
Listing listFolder(const std::filesystem::path &folder);
Listing listArchive(const ModelFile &archive);

/// "dir/net" for "dir/net-symbol.json", "dir/net.json", "dir/net-0012.params" and "dir/net.params".
std::filesystem::path prefixOf(const std::filesystem::path &path);
/// 12 for "net-0012.params".
std::optional<int64_t> epochOf(const std::filesystem::path &path);

} // namespace remx::jit
