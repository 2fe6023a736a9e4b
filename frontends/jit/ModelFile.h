// One of a model's files, on disk or in an archive.
#pragma once

#include "runtime/format/Contents.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <optional>

namespace remx::jit {

/// Moves a string or a vector of bytes into a blob.
template <typename Bytes>
format::Blob makeBlob(Bytes bytes) {
  auto owner = std::make_shared<const Bytes>(std::move(bytes));
  return {std::as_bytes(std::span(*owner)), owner};
}

/// Copies share the bytes.
class ModelFile {
public:
  ModelFile(std::filesystem::path path, format::Blob data)
      : location(std::move(path)), contents(std::move(data)) {}

  /// Maps the file if it is large.
  static ModelFile open(const std::filesystem::path &path);

  /// For a member of an archive, this continues the archive's own path.
  const std::filesystem::path &path() const { return location; }
  std::string name() const { return location.string(); }

  /// Throws if the file is mapped and has been rewritten in place: a training job that saves over
  /// its checkpoint would otherwise change a loaded model's weights, or cause a SIGBUS.
  const format::Blob &data() const;
  llvm::StringRef text() const;

  /// A copy of a JSON file that no longer depends on it.
  ModelFile detached() const;

  /// Gives `part` an owner that returns its pages to the system when it dies, so that the weights
  /// that a compile has finished with stop counting as resident.
  format::Blob lease(format::Blob part) const;

private:
  std::filesystem::path location;
  format::Blob contents;
  /// Only for a mapped file: its state when it was mapped.
  std::optional<llvm::sys::fs::file_status> mappedStatus;
};

} // namespace remx::jit
